package apply

import (
	"fmt"
	"strings"
	"testing"

	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/model/roce"
)

func TestChoosesOnlyTheDesignsCards(t *testing.T) {
	const speed = 400 * roce.Gbps
	port := func(n int) string { return fmt.Sprintf("sys/class/infiniband/mlx5_%d/ports/1/", n) }
	slow := func(h *probetest.Host) {
		h.Write("sys/class/net/eth2/speed", "100000")
		h.Write(port(2)+"rate", "100 Gb/sec (2X HDR)")
	}
	for name, c := range map[string]struct {
		arrange    func(*probetest.Host)
		rails      string
		speed      roce.Speed
		sets, says string
	}{
		"a slower card has a rail's name": {slow, "mlx5_0 mlx5_2", speed, "eth0", "mlx5_2 may not be the design's card"},
		"and the design has no speed":     {slow, "eth0 eth2", 0, "eth0", "it runs at 100G, not 400G"},
		"an address is the card itself":   {slow, "0000:13:00.0 23:00.0", speed, "eth0 eth2", ""},
		"another model": {
			func(h *probetest.Host) { h.Write("sys/class/infiniband/mlx5_1/hca_type", "MT41692") }, "mlx5_0 mlx5_1 mlx5_2", speed, "eth0 eth2", "another model",
		},
		"the last name is gone":   {nil, "mlx5_0 mlx5_2 mlx5_3", speed, "", "the names may have moved"},
		"and all cards are rails": {nil, "mlx5_0 mlx5_1 mlx5_2 mlx5_3", speed, "eth0 eth1 eth2", "mlx5_3: no such"},
		"no rails":                {nil, "", 0, "eth0 eth1 eth2", ""},
		"no rails: a front end":   {slow, "", 0, "eth0 eth1", "mlx5_2 is not taken for a rail"},
		"no rails at that speed":  {nil, "", 2 * speed, "", "has no RoCE rail"},
		"no rails: a spare":       {func(h *probetest.Host) { h.Write(port(0)+"state", "1: DOWN") }, "", 0, "eth1 eth2", "it is down"},
		"switchdev": {
			func(h *probetest.Host) {
				h.WriteAll("sys/class/infiniband/mlx5_0/ports/2", "link_layer", "Ethernet", "state", "4: ACTIVE")
				h.WriteAll(probetest.Function(0)+"/net/eth0_0", "phys_port_name", "pf0vf0", "mtu", "1500")
				h.Link("sys/class/net/eth0_0", probetest.Function(0)+"/net/eth0_0")
			},
			"mlx5_0", speed, "eth0", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := probetest.New(t, 3)
			if c.arrange != nil {
				c.arrange(tree)
			}
			h, err := inspect(t.Context(), tree.Root)
			if err != nil {
				t.Fatal(err)
			}
			s := h.rails(Request{Rails: strings.Fields(c.rails), Speed: c.speed})
			var sets []string
			for _, p := range s.ports {
				sets = append(sets, p.WireNetdev())
			}
			says := strings.Join(append(s.faults, s.notes...), "\n")
			if strings.Join(sets, " ") != c.sets || !strings.Contains(says, c.says) || c.says == "" && says != "" {
				t.Errorf("it sets %q and says %q", sets, says)
			}
		})
	}
}
