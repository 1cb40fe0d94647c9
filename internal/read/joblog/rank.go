package joblog

import (
	"net/netip"
	"regexp"
	"strings"

	"rocectl/internal/model/fabric"
)

// rank is one process of a log.
type rank struct {
	*fabric.Process
	device *fabric.Device
	log    *jobLog

	// netDevices gives the first entry of Ports for each device that channels name. NCCL 2.20 to 2.23 merge a NIC's ports into one.
	netDevices []int
	undotted   []string // variables whose value had no full stop
	carrier    fabric.Fact[string]
	events     map[eventKey]int // positions in Events
	kinds      map[fabric.EventKind]int
}

var (
	setVariable = regexp.MustCompile(`^(NCCL_\w+) set (?:by environment )?to (\S.*)`)
	rankOfRanks = regexp.MustCompile(`\brank (\d+) n[rR]anks (\d+) `)
	// [0]mlx5_0:1/RoCE, with a rail and plane after the port since 2.30, or inside [0]={[0] mlx5_0:1/RoCE, [1] ...}
	usedDevice = regexp.MustCompile(`(=\{)?\[\d+\]( ?)([\w.+-]+):(\d+)(?::-?\d*)*/(RoCE|IB|UNSPECIFIED)`)
	usedSocket = regexp.MustCompile(`([\w.@-]+):([0-9a-fA-F.:]+)(?:%[\w.-]+)?<\d+>`)
)

// readSetting reads the messages that say how the process is set up.
func (r *rank) readSetting(m message) bool {
	switch text := m.text; {
	case strings.HasPrefix(text, "NCCL_"):
		r.readVariable(m)
	case strings.HasPrefix(text, "Bootstrap") && strings.Contains(text, ": Using"):
		r.readAddress(text, m)
	case strings.HasPrefix(text, "NET/IB") && strings.Contains(text, ": Using ["):
		r.readDevices(m)
	case strings.HasPrefix(text, "NET/Socket") && strings.Contains(text, ": Using ["):
		r.readSockets(m)
	case strings.HasPrefix(text, "Using network "):
		name := strings.TrimPrefix(text, "Using network ")
		const socket = "Socket"
		if name == socket || !m.suspect && name != "I" && !strings.HasPrefix(socket, name) {
			r.Network.Set(strings.Clone(name), r.log.b.Origin(m.line))
		}
	case strings.Contains(text, "anks ") && strings.Contains(text, "comm 0x"):
		// A process joins many communicators; the largest is the job.
		if found := rankOfRanks.FindStringSubmatch(text); found != nil && number(found[2]) > r.Ranks.Value {
			at := r.log.b.Origin(m.line)
			r.Rank.Set(number(found[1]), at)
			r.Ranks.Set(number(found[2]), at)
		}
	default:
		return false
	}
	return true
}

func (r *rank) readVariable(m message) {
	found := setVariable.FindStringSubmatch(m.text)
	if found == nil || !fabric.JobVariable(found[1]) {
		return
	}
	name := strings.Clone(found[1])
	shown := fabric.HideSecret(found[2])
	m.line.Text = strings.ReplaceAll(m.line.Text, found[2], shown)
	value, dotted := strings.CutSuffix(shown, ".")
	if dotted = dotted && isNumber(strings.TrimPrefix(value, "-")); dotted {
		r.log.dotted[name] = true
	} else if m.suspect || r.Env[name].Has() {
		return
	} else {
		r.undotted = append(r.undotted, name)
	}
	r.Env.Set(name, strings.Clone(value), r.log.b.Origin(m.line))
}

func (r *rank) readAddress(text string, m message) {
	if found := usedSocket.FindStringSubmatch(text); found != nil && !r.Address.Has() {
		if address, err := netip.ParseAddr(found[2]); err == nil {
			r.Address.Set(address.Unmap(), r.log.b.Origin(m.line))
		}
	}
}

var linkLayers = map[string]fabric.LinkLayer{"RoCE": fabric.Ethernet, "IB": fabric.InfiniBand}

func (r *rank) readDevices(m message) {
	list, outOfBand, whole := strings.Cut(m.text, ";")
	// NCCL lists active ports only. The log may be old, so whatever a tool says of them now must win.
	at := r.log.b.OriginAs(fabric.Config, m.line)
	var ports []string
	var netDevices []int
	for i, found := range usedDevice.FindAllStringSubmatch(list, -1) {
		name := fabric.PortName(found[3], number(found[4]))
		if ports = append(ports, name); found[1] != "" || found[2] == "" {
			netDevices = append(netDevices, i)
		}
		if port := r.device.RDMA.At(name); !port.Up.Has() {
			port.Up.Set(true, at)
			if layer, known := linkLayers[found[5]]; known {
				port.LinkLayer.Set(layer, at)
			}
		}
	}
	if whole && ports != nil {
		r.Ports.Set(ports, r.log.b.Origin(m.line))
		r.netDevices = netDevices
		r.readAddress(outOfBand, m)
	}
}

func (r *rank) readSockets(m message) {
	var netdevs []string
	for _, found := range usedSocket.FindAllStringSubmatch(m.text, -1) {
		netdevs = append(netdevs, strings.Clone(found[1]))
	}
	if netdevs != nil && strings.HasSuffix(m.text, ">") && !m.suspect {
		r.Sockets.Set(netdevs, r.log.b.Origin(m.line))
	}
}

func (r *rank) finish() {
	for _, name := range r.undotted {
		if r.log.dotted[name] && !strings.HasSuffix(r.Env[name].Origin.Text, ".") {
			delete(r.Env, name)
		}
	}
	r.Network = r.Network.Or(r.carrier) // releases before 2.6 name their network only in its channels
}
