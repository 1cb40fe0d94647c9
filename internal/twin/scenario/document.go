package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"rocectl/internal/hostlist"
	"rocectl/internal/roce"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/topology"
	"rocectl/internal/twin/workload"
)

// document is a scenario file.
type document struct {
	Version   int              `yaml:"version"`
	Title     string           `yaml:"title"`
	Profile   topology.Profile `yaml:"profile"`
	Topology  topology.Shape   `yaml:"topology"`
	Switch    topology.Switch  `yaml:"switch"`
	NIC       topology.NIC     `yaml:"nic"`
	Overrides []override       `yaml:"overrides"`
	Links     []linkChange     `yaml:"links"`
	Jobs      []job            `yaml:"jobs"`
	Seed      uint64           `yaml:"seed"`
	Seeds     int              `yaml:"seeds"`
	Limit     engine.Time      `yaml:"limit"`
	Variants  ast.Node         `yaml:"variants"`
	Sweep     ast.Node         `yaml:"sweep"`
}

// names is a hostlist.
type names []string

func (n *names) UnmarshalText(text []byte) (err error) {
	if *n, err = hostlist.Expand(string(text)); err == nil && len(*n) == 0 {
		return errors.New("the list is empty")
	}
	return err
}

// place is "node" or "node:port".
type place engine.End

func (p *place) UnmarshalText(text []byte) error {
	p.Node, p.Port, _ = strings.Cut(string(text), ":")
	return nil
}

func (p place) covers(e engine.End) bool {
	return p.Node == e.Node && (p.Port == "" || p.Port == e.Port)
}

// override changes the settings of some nodes, or of some of their ports.
type override struct {
	Nodes  names    `yaml:"nodes"`
	Ports  names    `yaml:"ports"`
	Switch ast.Node `yaml:"switch"`
	NIC    ast.Node `yaml:"nic"`
}

// linkChange changes every link between two places, or of one.
type linkChange struct {
	From         place        `yaml:"from"`
	To           place        `yaml:"to"`
	Down         bool         `yaml:"down"`
	Speed        *roce.Speed  `yaml:"speed"`
	Delay        *engine.Time `yaml:"delay"`
	BitErrorRate *float64     `yaml:"bit_error_rate"`
}

type job struct {
	Name       string        `yaml:"name"`
	Kind       workload.Kind `yaml:"kind"`
	Hosts      names         `yaml:"hosts"`
	Rails      []int         `yaml:"rails"`
	Bytes      roce.Bytes    `yaml:"bytes"`
	Flows      []flow        `yaml:"flows"`
	QPs        int           `yaml:"qps"`
	DSCP       *roce.DSCP    `yaml:"dscp"`
	Start      engine.Time   `yaml:"start"`
	Steps      int           `yaml:"steps"`
	Compute    engine.Time   `yaml:"compute"`
	Background bool          `yaml:"background"`
	CrossRail  bool          `yaml:"cross_rail"`
}

type flow struct {
	From  place       `yaml:"from"`
	To    place       `yaml:"to"`
	Bytes roce.Bytes  `yaml:"bytes"`
	Start engine.Time `yaml:"start"`
}

func (d *document) jobs() []workload.Job {
	jobs := make([]workload.Job, len(d.Jobs))
	for i, j := range d.Jobs {
		jobs[i] = workload.Job{
			Name: j.Name, Kind: j.Kind, Hosts: j.Hosts, Rails: j.Rails, Bytes: j.Bytes, QPs: j.QPs, DSCP: j.DSCP,
			Start: j.Start, Steps: j.Steps, Compute: j.Compute, Background: j.Background, CrossRail: j.CrossRail,
		}
		for _, f := range j.Flows {
			jobs[i].Kind = cmp.Or(j.Kind, workload.Flows)
			jobs[i].Flows = append(jobs[i].Flows, workload.Flow{From: engine.End(f.From), To: engine.End(f.To), Bytes: f.Bytes, Start: f.Start})
		}
	}
	return jobs
}

func (d *document) network(framing engine.Framing) (*engine.Network, error) {
	settings := topology.Settings{Switch: d.Switch, NIC: d.NIC, Framing: framing}
	network, err := d.Topology.Build(settings)
	if err != nil {
		return nil, err
	}
	if len(d.Overrides) > maxChanges || len(d.Links) > maxChanges {
		return nil, fmt.Errorf("the limit is %d overrides and %[1]d link changes", maxChanges)
	}
	o := overrider{network: network, base: &settings, current: map[engine.End]*topology.Settings{}}
	for i, change := range d.Overrides {
		if err := o.apply(change); err != nil {
			return nil, fmt.Errorf("override %d: %w", i+1, err)
		}
	}
	for i, change := range d.Links {
		if !change.apply(network) {
			return nil, fmt.Errorf("links: item %d matches no link", i+1)
		}
	}
	return network, nil
}

// overrider stacks overrides on the ports that they name.
type overrider struct {
	network *engine.Network
	base    *topology.Settings
	current map[engine.End]*topology.Settings
}

func (o *overrider) apply(change override) error {
	if len(change.Nodes) == 0 || (change.Switch == nil) == (change.NIC == nil) {
		return errors.New("it needs nodes, and either switch or nic")
	}
	changed := map[*topology.Settings]*topology.Settings{}
	for _, name := range change.Nodes {
		node := o.network.Node(name)
		if node == nil || node.Switch != (change.Switch != nil) {
			return fmt.Errorf("%q is not a node of the kind that it changes", name)
		}
		ports, err := portsNamed(node, change.Ports)
		if err != nil {
			return err
		}
		for _, port := range ports {
			end := engine.End{Node: name, Port: port.Name}
			before := cmp.Or(o.current[end], o.base)
			if changed[before] == nil {
				if changed[before], err = change.onto(*before); err != nil {
					return err
				}
			}
			o.current[end] = changed[before]
			configure(node, port, before, changed[before])
		}
	}
	return nil
}

func portsNamed(node *engine.Node, wanted names) ([]*engine.Port, error) {
	var ports []*engine.Port
	for i := range node.Ports {
		if len(wanted) == 0 || slices.Contains(wanted, node.Ports[i].Name) {
			ports = append(ports, &node.Ports[i])
		}
	}
	if len(ports) < len(wanted) {
		return nil, fmt.Errorf("%s lacks some of the ports: it has %s to %s", node.Name, node.Ports[0].Name, node.Ports[len(node.Ports)-1].Name)
	}
	return ports, nil
}

func (change override) onto(s topology.Settings) (*topology.Settings, error) {
	if change.Switch != nil {
		return &s, cmp.Or(overlay(change.Switch, reflect.ValueOf(&s.Switch).Elem()), s.Switch.Validate())
	}
	return &s, cmp.Or(overlay(change.NIC, reflect.ValueOf(&s.NIC).Elem()), s.NIC.Validate())
}

// configure gives a port new settings, and its node those of them that changed and belong to the whole node.
func configure(node *engine.Node, port *engine.Port, before, after *topology.Settings) {
	if node.Switch {
		*port = after.Switch.Port(port.Name)
	} else {
		*port = after.NIC.Port(port.Name)
	}
	if after.Switch.Buffer != before.Switch.Buffer {
		node.Buffer = after.Switch.Buffer
	}
	if after.NIC.NVLink != before.NIC.NVLink {
		node.NVLink = after.NIC.NVLink
	}
}

// apply reports whether any link matched.
func (c linkChange) apply(network *engine.Network) (matched bool) {
	joins := func(a, b engine.End) bool { return c.From.covers(a) && (c.To == place{} || c.To.covers(b)) }
	for i := range network.Links {
		if l := &network.Links[i]; joins(l.A, l.B) || joins(l.B, l.A) {
			l.Down, matched = l.Down || c.Down, true
			l.Speed, l.Delay, l.BitErrorRate = *cmp.Or(c.Speed, &l.Speed), *cmp.Or(c.Delay, &l.Delay), *cmp.Or(c.BitErrorRate, &l.BitErrorRate)
		}
	}
	return matched
}
