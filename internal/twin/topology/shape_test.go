package topology_test

import (
	"testing"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/topology"
	"rocectl/internal/twin/workload"
)

func TestShapes(t *testing.T) {
	settings, err := topology.Lossless.Settings()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		shape        topology.Shape
		nodes, links int
		from, to     string
		hops         int64
	}{
		{topology.Shape{Kind: topology.Star, Hosts: 3}, 4, 3, "h1", "h3", 2},
		{topology.Shape{Kind: topology.LeafSpine, Leaves: 3, Hosts: 2, Spines: 2, Uplinks: 2}, 11, 18, "h1", "h6", 4},
		{topology.Shape{Kind: topology.Rail, Units: 2, Hosts: 3, Rails: 2, Spines: 2}, 12, 20, "su1-n01", "su2-n03", 4},
		{topology.Shape{Kind: topology.Rail, Units: 1, Hosts: 3, Rails: 2}, 5, 6, "su1-n01", "su1-n03", 2},
		{topology.Shape{Kind: topology.ThreeTier, Pods: 2, Leaves: 2, Hosts: 2, Spines: 2, Cores: 2}, 20, 24, "h1", "h8", 6},
		{topology.Shape{Kind: topology.Line, Switches: 4, Hosts: 1}, 8, 7, "h1", "h4", 5},
		{topology.Shape{Kind: topology.Ring, Switches: 4, Hosts: 1}, 8, 8, "h1", "h4", 3},
	} {
		network, err := c.shape.Build(settings)
		if err != nil {
			t.Fatal(err)
		}
		flow := workload.Flow{From: engine.End{Node: c.from}, To: engine.End{Node: c.to}, Bytes: 1}
		r, err := twin.Run(t.Context(), twin.Experiment{Network: network, Jobs: []workload.Job{{Kind: workload.Flows, Flows: []workload.Flow{flow}}}})
		if err != nil {
			t.Fatal(err)
		}
		if len(network.Nodes) != c.nodes || len(network.Links) != c.links || r.Stats.DataPacketHops != c.hops {
			t.Errorf("%+v: %d nodes, %d links, %d hops", c, len(network.Nodes), len(network.Links), r.Stats.DataPacketHops)
		}
	}
}
