package mirror

import (
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// Epoch is when every run begins, in snapshots and captures. It is fixed, so that a seed gives the same bytes.
var Epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

func clock(t engine.Time) time.Time { return Epoch.Add(time.Duration(t / engine.Nanosecond)) }

// Snapshot returns what collect would have read from every device: its settings, its LLDP neighbours, and its
// counters as a run of the model's network began and ended.
func (m *Model) Snapshot(r *engine.Report) *fabric.Evidence {
	reports := make(map[engine.End]*engine.PortReport, len(r.Ports))
	for i := range r.Ports {
		reports[r.Ports[i].End] = &r.Ports[i]
	}
	e, end := new(fabric.Evidence), fabric.Moment{Time: clock(r.Elapsed)}
	for _, n := range m.nodes {
		d := copyDevice(n.Device)
		d.At = end
		for _, p := range n.ports {
			if p.absent {
				delete(d.PCI, string(p.HCA.PCI.Value))
				continue
			}
			run := portRun{p, reports[p.end()], reports[reports[p.end()].Peer], r.Elapsed}
			if n.isSwitch() {
				run.describeSwitchPort(d)
			} else {
				run.describeNIC(d)
			}
		}
		if !n.isSwitch() {
			d.HCAsListed = known(true)
			n.describeJob(d.Processes.At("1"))
		}
		e.Devices = append(e.Devices, d)
	}
	return e
}

func (n *node) describeJob(process *fabric.Process) {
	process.EnvListed = known(true)
	for name, value := range n.env {
		process.Env.Set(name, value, simulated)
	}
}

// describe returns the port's settings, and what it can sense of its cable.
func (p *port) describe(owner *fabric.Device) *fabric.Port {
	seen := copyPort(p.Port, owner)
	w := seen.Wire
	w.Type, w.Enabled, w.Up = known(fabric.Physical), w.Enabled.Or(known(true)), known(p.up())
	if !p.up() {
		w.Speed, w.Neighbor = fabric.Fact[roce.Speed]{}, fabric.Fact[fabric.Neighbor]{Status: fabric.Unset, Origin: simulated}
		return seen
	}
	far := fabric.Neighbor{System: p.peer.node.Name, Port: p.peer.Name}
	if !p.peer.node.isSwitch() {
		far.Port, far.PortMAC, far.Description, far.Station = "", p.peer.Wire.MAC.Value, p.peer.NetdevName, true
	}
	w.Neighbor = known(far)
	return seen
}

func (r portRun) describeSwitchPort(d *fabric.Device) {
	w := r.describe(d).Wire
	w.Samples = r.samples(r.switchCounters())
	*d.Interfaces.At(r.Name) = *w
}

func (r portRun) describeNIC(d *fabric.Device) {
	seen := r.describe(d)
	w, rdma := seen.Wire, seen.RDMA
	if w.QoS.Trust.Value == fabric.TrustPCP { // mlx5 shows a DSCP map only while it trusts DSCP
		w.QoS.DSCP = fabric.Fact[fabric.DSCPMap]{}
	}
	w.PCI, w.Samples = seen.HCA.PCI, r.samples(r.ethtoolCounters())
	rdma.LinkLayer, rdma.Up, rdma.Rate, rdma.Netdev = known(fabric.Ethernet), w.Up, w.Speed, known(r.NetdevName)
	rdma.Physical, rdma.Samples = fabric.Fact[string]{}, r.samples(r.rdmaCounters())
	*d.Interfaces.At(r.NetdevName), *d.RDMA.At(r.Name), *d.HCAs.At(r.HCAName()) = *w, *rdma, *seen.HCA
}

// samples returns the counters at zero as the run began, and as they were at its end.
func (r portRun) samples(last fabric.Counters) fabric.List[fabric.Sample] {
	first := make(fabric.Counters, len(last))
	for i, c := range last {
		first[i].Name = c.Name
	}
	return fabric.List[fabric.Sample]{
		{At: fabric.Moment{Time: Epoch}, Origin: simulated, Counters: first},
		{At: fabric.Moment{Time: clock(r.elapsed)}, Origin: simulated, Counters: last},
	}
}
