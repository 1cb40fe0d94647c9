package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/mirror"
	"rocectl/internal/twin/workload"
)

// cluster is a random healthy fabric.
type cluster struct {
	*rand.Rand
	design *design.Design
	model  *mirror.Model
	// documented says that diagnose is given the design.
	documented bool

	rails           int
	hosts, switches []string
	nics, trunks    []fabric.Place // one end of each cable: the NIC, or the leaf's uplink
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func drawCluster(r *rand.Rand) (*cluster, error) {
	c := &cluster{Rand: r, rails: oneOf(r, 1, 2, 2), documented: r.IntN(2) == 0}
	var err error
	if c.design, err = design.Parse("fabric.yaml", strings.NewReader(c.drawDesign()), nil); err != nil {
		return nil, err
	}
	if c.model, err = mirror.FromDesignAlone(c.design); err != nil {
		return nil, err
	}
	c.hosts, c.switches = c.design.Hosts[0].Names, c.design.Switches[0].Names
	for _, cable := range c.design.Plan() {
		if c.design.Host(cable.A.Device) != nil {
			c.nics = append(c.nics, cable.A)
		} else {
			c.trunks = append(c.trunks, cable.A)
		}
	}
	if c.design.Profile == design.Lossy || r.IntN(2) == 0 { // some switches show their headroom, and some work it out unseen
		return c, nil
	}
	for _, name := range c.switches {
		if err := c.model.Apply(fabric.Change{Place: fabric.Place{Device: name}, Setting: fabric.SettingHeadroom, Value: "256KiB"}); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *cluster) drawDesign() string {
	r := c.Rand
	units, perUnit, spines := 2+r.IntN(2), 3+r.IntN(2), oneOf(r, 2, 2, 4)
	system := oneOf(r, [2]string{"cumulus", "swp[1-32]"}, [2]string{"sonic", "Ethernet[0-31]"}, [2]string{"eos", "Ethernet[1-32]/1"}, [2]string{"nxos", "Ethernet1/[1-32]"})
	profile := oneOf(r, design.Lossless, design.Lossless, design.Lossy, design.SpectrumX)
	if profile == design.SpectrumX {
		system = [2]string{"cumulus", "swp[1-32]"}
	}
	leaves, upper := fmt.Sprintf("leaf[1-%d]", units*c.rails), fmt.Sprintf("spine[1-%d]", spines)
	return fmt.Sprintf(`version: 1
profile: %s
qos:
  marked_by: %s
  roce: %s
  cnp: %s
  %s
mtu: %d
hosts:
  - {names: "gpu[01-%02d]", rails: "mlx5_[0-%d]", speed: %s}
switches:
  - {names: "%s,%s", os: %s, ports: "%s"}
cabling: {hosts_per_unit: %d, leaves: "%s", spines: "%s", uplinks: %d}
`, profile, oneOf(r, design.ByHost, design.ByHost, design.ByJob),
		oneOf(r, "{dscp: 26, priority: 3}", "{dscp: 26, priority: 3}", "{dscp: 24, priority: 3}", "{dscp: 40, priority: 5}", "{dscp: 4, priority: 4}"),
		oneOf(r, "{dscp: 48, priority: 6}", "{dscp: 48, priority: 6}", "{dscp: 48, priority: 7}"),
		oneOf(r, "", "", "ecn: {min: 200KB, max: 2MB, probability: 50}", "ecn: {min: 100KB, max: 800KB, probability: 20}"),
		oneOf(r, 9000, 9000, 4200), units*perUnit, c.rails-1, oneOf(r, "100G", "200G", "400G"),
		leaves, upper, system[0], system[1], perUnit, leaves, upper, oneOf(r, spines, 4))
}

// drawWorkload gives a job on every host, in a random order.
func (c *cluster) drawWorkload() mirror.Workload {
	w := mirror.Workload{
		Kind:       oneOf(c.Rand, workload.AllToAll, workload.AllToAll, workload.AllReduce, workload.Permutation),
		Congestion: oneOf(c.Rand, mirror.Idle, mirror.RoCE, mirror.BestEffort, mirror.Mixed),
		QueuePairs: oneOf(c.Rand, 1, 2, 4), Steps: 2, Compute: oneOf(c.Rand, 100, 500, engine.Time(1000)) * engine.Microsecond,
	}
	for _, i := range c.Perm(len(c.hosts)) {
		w.Hosts = append(w.Hosts, c.hosts[i])
	}
	return w
}
