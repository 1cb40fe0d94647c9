package render

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"rocectl/internal/judge/fix"
)

const statePath = "sys/class/infiniband/mlx5_%d/ports/1/state"

// threeNICs has mlx5_N on ethN.
func threeNICs(t *testing.T) machine {
	m := newMachine(t)
	for n := range 3 {
		m.nic(fmt.Sprint("mlx5_", n), fmt.Sprint("eth", n), fmt.Sprintf("0000:%d8:00.0", n+1))
	}
	return m
}

func TestHostScriptSetsOnlyTheDesignsCards(t *testing.T) {
	slow := func(m machine) { m.write("sys/class/net/eth2/speed", "200000") }
	for name, c := range map[string]struct {
		arrange    func(machine)
		group      string
		exit       int
		sets, says string
	}{
		"a slower card has a rail's name": {slow, "rails: 'mlx5_[0-2]', speed: 400G", 1, "eth0 eth1", "mlx5_2 may not be the design's card"},
		"and the design has no speed":     {slow, "rails: 'mlx5_[0-2]'", 1, "eth0 eth1", "at 200000 Mb/s, not 400000"},
		"an address is the card itself":   {slow, "rails: '18:00.0,38:00.0', speed: 400G", 0, "eth0 eth2", "0 failed"},
		"another model": {
			func(m machine) { m.write("sys/class/infiniband/mlx5_1/hca_type", "MT41692") }, "rails: 'mlx5_[0-2]'", 1, "eth0 eth2", "another model",
		},
		"the last name is gone":   {func(machine) {}, "rails: 'mlx5_[0,2,3]'", 1, "", "the names may have moved"},
		"and all cards are rails": {func(machine) {}, "rails: 'mlx5_[0-3]'", 1, "eth0 eth1 eth2", "mlx5_3: no such"},
		"no rails: a front end":   {slow, "mtu: 9000", 0, "eth0 eth1", "mlx5_2/1: left alone, as it is slower"},
		"no rails: a spare": {
			func(m machine) { m.write(fmt.Sprintf(statePath, 0), "1: DOWN") }, "mtu: 9000", 0, "eth1 eth2", "as it is down",
		},
		"no rails: no address": {
			func(m machine) {
				m.write("sys/class/infiniband/mlx5_1/ports/1/gids/0", "fe80:0000:0000:0000:0000:00ff:fe00:0001")
			},
			"mtu: 9000", 0, "eth0 eth2", "as it has no address",
		},
		"no rails: InfiniBand": {
			func(m machine) {
				for n := 3; n < 11; n++ {
					m.write(fmt.Sprintf(statePath, n), "4: ACTIVE")
					m.write(fmt.Sprintf("sys/class/infiniband/mlx5_%d/ports/1/link_layer", n), "InfiniBand")
				}
			},
			"mtu: 9000", 1, "", "has no RoCE rail",
		},
		"switchdev": {
			func(m machine) {
				m.check(os.RemoveAll(m.path("sys/class/infiniband/mlx5_0/ports/1/gid_attrs")))
				m.write("sys/class/infiniband/mlx5_0/ports/2/link_layer", "Ethernet")
				m.wire("eth0_0")
				m.write("sys/devices/0000:18:00.0/net/eth0/phys_port_name", "p0")
				m.write("sys/devices/0000:18:00.0/net/eth0_0/phys_port_name", "pf0vf0")
			},
			"rails: mlx5_0", 0, "eth0", "1 to change",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := threeNICs(t)
			c.arrange(m)
			output, _ := m.run("mtu: 9000\nhosts:\n- {names: gpu1, "+c.group+"}\n", fix.DCB, c.exit, "--dry-run")
			m.want(netdevsSet(output), c.sets)
			m.wantIn(output, c.says)
		})
	}
}

func TestHostScriptWaits(t *testing.T) {
	t.Parallel()
	const text = "profile: lossless\nhosts:\n- {names: gpu1, rails: mlx5_0}\n"
	m, state := newMachine(t), fmt.Sprintf(statePath, 0)
	m.nic("mlx5_0", "eth0", "0000:18:00.0")
	m.write(state, "1: DOWN")
	m.write("sys/class/net/eth0/flaps", state)
	m.check(os.Rename(m.path("sys/class/infiniband/mlx5_0"), m.path("sys/class/late")))
	m.write("at-70", "mv sys/class/late sys/class/infiniband/mlx5_0")
	m.write("at-110", "[ -s sys/class/net/eth0/app ] && echo 4: ACTIVE >"+state)
	m.write("at-190", "echo 4: ACTIVE >"+state)
	output, _ := m.run(text, fix.DCB, 0)
	m.wantIn(output, "waiting up to 120 s for mlx5_0\n", "pfc none -> 3", "waiting up to 120 s for mlx5_0/1\n")
	m.want(m.read("proc/uptime"), "190.00 0.00")

	m.wire("eth0")
	output, _ = m.run(text, fix.DCB, 1, "--wait", "40")
	m.wantIn(output, "the link has not come back on mlx5_0/1")
	m.want(m.read("proc/uptime"), "250.00 0.00")
	m.run(text, fix.DCB, 2, "--wait", "soon")
}

func TestHostScriptRefusesTheQoSOfAnUnknownDriver(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.nic("bnxt_re0", "eth0", "0000:18:00.0")
	m.link("../drivers/bnxt_en", "sys/class/net/eth0/device/driver")
	output, writes := m.run("profile: lossless\nmtu: 9000\n", fix.DCB, 1)
	m.wantIn(output, "will not set pfc, as the writes of bnxt_en are not known")
	m.want(writes, "ip link set dev eth0 mtu 9000")
	if strings.Contains(output, "cm-tos") {
		t.Errorf("the port is marked:\n%s", output)
	}
}
