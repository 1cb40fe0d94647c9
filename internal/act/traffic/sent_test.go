package traffic

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/testkit/testenv"
)

func TestARankReportsWhatItsHostSent(t *testing.T) {
	testenv.Program(t, "sh")
	const (
		mlx5 = "class/infiniband/mlx5_0/ports/1/counters/port_xmit_data"
		bnxt = "class/infiniband/bnxt_re0/ports/1/hw_counters/tx_roce_only_bytes"
		rxe  = "class/infiniband/rxe0/ports/1/hw_counters/sent_pkts"
	)
	for name, c := range map[string]struct {
		files           []string // each holds 1000
		localRank, rank string
		want            rdmaSent
	}{
		"two drivers":     {[]string{mlx5, bnxt}, "0", "echo 1500 >" + mlx5 + "; echo 1007 >" + bnxt, rdmaSent{2007, true}},
		"idle":            {[]string{mlx5}, "0", ":", rdmaSent{0, true}},
		"no RDMA device":  {nil, "0", ":", rdmaSent{0, true}},
		"no such counter": {[]string{mlx5, rxe}, "0", ":", rdmaSent{0, false}},
		"a reset counter": {[]string{mlx5}, "0", "echo 5 >" + mlx5, rdmaSent{0, false}},
		"a later rank":    {[]string{mlx5}, "1", "echo 1500 >" + mlx5, rdmaSent{0, false}},
	} {
		t.Run(name, func(t *testing.T) {
			h := probetest.New(t, 0)
			for _, file := range c.files {
				h.Write("sys/"+file, "1000")
			}
			sysfs := filepath.Join(h.Root, "sys")
			words := append(metered(sysfs), "sh", "-c", c.rank+"; printf 'half a row'; exit 7")
			cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
			cmd.Dir, cmd.Env = sysfs, append(os.Environ(), "SLURM_LOCALID="+c.localRank)
			out, _ := cmd.CombinedOutput()
			rest, sent := readMeters(string(out), 1)
			if sent != c.want || rest != "half a row" || cmd.ProcessState.ExitCode() != 7 {
				t.Errorf("got %+v and %s, want %+v:\n%s", sent, cmd.ProcessState, c.want, out)
			}
		})
	}
}
