package topology

import (
	"strconv"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// Builder makes a network cable by cable. Nodes come into being when they are first named, and
// ports as they are cabled: swp1 and up on a switch, mlx5_0/1 and up on a host.
type Builder struct {
	settings        Settings
	switchPort, nic engine.Port
	network         engine.Network
	index           map[string]int
}

// NewBuilder starts an empty network whose ports will all have the given settings.
func NewBuilder(s Settings) *Builder {
	return &Builder{
		settings: s, switchPort: s.Switch.Port(""), nic: s.NIC.Port(""),
		network: engine.Network{Framing: s.Framing}, index: map[string]int{},
	}
}

// Attach cables a host's next NIC to a switch.
func (b *Builder) Attach(host, sw string, speed roce.Speed, delay engine.Time) {
	b.network.Links = append(b.network.Links, engine.Link{A: b.addPort(host, false), B: b.addPort(sw, true), Speed: speed, Delay: delay})
}

// Trunk cables two switches.
func (b *Builder) Trunk(a, z string, speed roce.Speed, delay engine.Time) {
	b.network.Links = append(b.network.Links, engine.Link{A: b.addPort(a, true), B: b.addPort(z, true), Speed: speed, Delay: delay})
}

// Network returns what has been built.
func (b *Builder) Network() *engine.Network { return &b.network }

func (b *Builder) addPort(name string, onSwitch bool) engine.End {
	i, known := b.index[name]
	if !known {
		i = len(b.network.Nodes)
		b.index[name] = i
		b.network.Nodes = append(b.network.Nodes, engine.Node{Name: name, Switch: onSwitch})
	}
	node := &b.network.Nodes[i]
	var port engine.Port
	if node.Switch {
		port, node.Buffer = b.switchPort, b.settings.Switch.Buffer
		port.Name = "swp" + strconv.Itoa(len(node.Ports)+1)
	} else {
		port, node.NVLink = b.nic, b.settings.NIC.NVLink
		port.Name = "mlx5_" + strconv.Itoa(len(node.Ports)) + "/1"
	}
	node.Ports = append(node.Ports, port)
	return engine.End{Node: name, Port: port.Name}
}
