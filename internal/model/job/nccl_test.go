package job_test

import (
	"net/netip"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/fabrictest"
	"rocectl/internal/model/job"
)

func TestChooseGID(t *testing.T) {
	v4, v6 := job.GIDWish{Version: 2}, job.GIDWish{Version: 2, IPv6: true}
	for _, c := range []struct {
		addresses string // each holds a v1 and a v2 slot
		wish      job.GIDWish
		want      int
	}{
		{"fe80::1 10.0.0.1", v4, 3},
		{"fe80::1 10.0.0.1 10.1.0.1", v4, 3},
		{"fe80::1 10.0.0.1 10.1.0.1", job.GIDWish{Version: 2, Range: netip.MustParsePrefix("10.1.0.0/16")}, 5},
		{"fe80::1 fd00::1 10.0.0.1", v4, 5},
		{"fe80::1 fd00::1", v4, 0},
		{"fe80::1 fd00::1", v6, 3},
		{"fe80::1 10.0.0.1", job.GIDWish{Version: 1}, 2},
	} {
		var table fabric.GIDTable
		for i, address := range strings.Fields(c.addresses) {
			for v := range 2 {
				table.Put(fabric.GID{Index: 2*i + v, Addr: netip.MustParseAddr(address), Version: fabric.RoCEVersion(v + 1)})
			}
		}
		if got := job.ChooseGID(table, c.wish); got != c.want {
			t.Errorf("%s, %+v: got %d, want %d", c.addresses, c.wish, got, c.want)
		}
	}
}

func TestFilter(t *testing.T) {
	for value, want := range map[string]string{
		"":                 "mlx5_1/1 mlx5_1/2 mlx5_10/1 mlx5_2/1",
		"mlx5_1":           "mlx5_1/1 mlx5_1/2 mlx5_10/1",
		"=mlx5_1":          "mlx5_1/1 mlx5_1/2",
		"=mlx5_1:2,mlx5_2": "mlx5_1/2 mlx5_2/1",
		"^mlx5_1":          "mlx5_2/1",
		"^=mlx5_1":         "mlx5_10/1 mlx5_2/1",
		"mlx5_2:1:0:1":     "mlx5_2/1",
	} {
		var got []string
		for _, port := range []string{"mlx5_1/1", "mlx5_1/2", "mlx5_10/1", "mlx5_2/1"} {
			if job.ParseFilter(value).Selects(port) {
				got = append(got, port)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q selects %v, want %s", value, got, want)
		}
	}
}

func TestEnvironmentBeatsConfFile(t *testing.T) {
	f := fabrictest.New()
	f.Keep("h1")
	f.Rank("h1").Env.Set("NCCL_IB_TC", "0x6a", fabrictest.At)
	conf := f.Device("h1").Processes.At(fabric.ConfFile)
	conf.Env.Set("NCCL_IB_TC", "160", fabrictest.At)
	conf.Env.Set("NCCL_IB_SL", "3", fabrictest.At)
	m := job.Jobs(f.Snapshot())[0].Members[0]
	if m.ToS().Value != 106 || m.Int("NCCL_IB_SL").Value != 3 || m.Var("NCCL_ALGO").Status != fabric.Unset {
		t.Errorf("got %+v, %+v, %+v", m.ToS(), m.Int("NCCL_IB_SL"), m.Var("NCCL_ALGO"))
	}
}

func FuzzVariables(f *testing.F) {
	for _, value := range []string{"^=mlx5_1:2,mlx5_2", "0x6a # data", "2.21.5+cuda12", "10.1.0.0/16"} {
		f.Add(value)
	}
	fleet := fabrictest.New()
	fleet.Keep("h1")
	fleet.Rank("h1").Env.Set("NCCL_DEBUG", "INFO", fabrictest.At)
	s := fleet.Snapshot()
	host := s.Device("h1")
	rank := host.Processes[host.Processes.Names()[0]]
	f.Fuzz(func(t *testing.T, value string) {
		rank.Version.Set(value, fabrictest.At)
		for _, name := range []string{"NCCL_IB_HCA", "NCCL_IB_TC", "NCCL_IB_GID_INDEX", "NCCL_IB_ADDR_RANGE"} {
			rank.Env.Set(name, value, fabrictest.At)
		}
		m := job.Jobs(s)[0].Members[0]
		if gid, _ := m.GID(host.Ports()[0]); gid.Index < 0 || m.ToS().Unknown() {
			t.Errorf("%q gives %+v and %+v", value, gid, m.ToS())
		}
		if opposite := job.ParseFilter("^" + value); !m.Filter().Value.Exclude && opposite.Selects("mlx5_0/1") == m.Filter().Value.Selects("mlx5_0/1") {
			t.Errorf("^ does not invert %q", value)
		}
	})
}
