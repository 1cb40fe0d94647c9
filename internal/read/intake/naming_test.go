package intake

import (
	"strings"
	"testing"
)

func TestHostInFileName(t *testing.T) {
	for stem, want := range map[string]string{
		"su3-n17": "su3-n17", "node-a": "node-a", "gpu07.example.org": "gpu07.example.org", "worker-rdma-1": "worker-rdma-1",
		"rdma-01": "rdma-01", "server": "server", "ib-node1": "ib-node1", "a": "a", "10.0.0.7": "10.0.0.7",
		"gpu07-show_gids": "gpu07", "node-a_ip_addr": "node-a", "gpu-07.mlnx_qos_eth5": "gpu-07", "mlnx_qos_gpu07": "gpu07",
		"gpu07-before": "gpu07", "leaf01-running-config": "leaf01",
		"show_gids": "", "ethtool_-S_eth5": "", "ethtool_-S_uplink": "", "env": "", "ethtool_S": "", "hw_counters_mlx5_0": "",
		"nccl": "", "slurm-4711": "", "ibv_devinfo-v": "", "mlx5_0": "", "nvidia-smi_topo_-m": "",
	} {
		if got := hostInFileName(stem); got != want {
			t.Errorf("hostInFileName(%q) = %q, want %q", stem, got, want)
		}
	}
}

func TestDeviceNames(t *testing.T) {
	const hostless = "NCCL INFO Using network Socket\n"
	for _, c := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"file", map[string]string{"gpu07.txt": ports}, "gpu07"},
		{"first folder", map[string]string{"gpu07/more/other.txt": ports}, "gpu07"},
		{"sorting folder", map[string]string{"hosts/gpu07.txt": ports, "hosts/gpu08/a.txt": ports}, "gpu07 gpu08"},
		{"tool's file", map[string]string{"ibdev2netdev.txt": ports, "sos_commands/infiniband/ibdev2netdev": ports}, "case"},
		{"content", map[string]string{"a/b.txt": "$ hostname\ngpu07\n$ ibdev2netdev\n" + ports}, "gpu07"},
		{"prompt beats content", map[string]string{"a.txt": "me@gpu08:~$ hostname\ngpu07\nme@gpu08:~$ ibdev2netdev\n" + ports}, "gpu08"},
		{"first prompt not pasted", map[string]string{"a.txt": ports + "me@gpu08:~$ ulimit -l\n64\n"}, "gpu08"},
		{"siblings join", map[string]string{"a/1.txt": "me@gpu07:~$ ulimit -l\n64\n", "a/2.txt": ports, "b/2.txt": ports}, "b gpu07"},
		{"siblings of two hosts", map[string]string{"a/1.txt": "me@gpu07:~$ ulimit -l\n64\nme@gpu08:~$ ulimit -l\n64\n", "a/2.txt": ports}, "a gpu07 gpu08"},
		{"a login host is no device", map[string]string{"a.txt": "me@head:~$ ls\nx\nme@head:~$ cat log\n" + logLine + "\n"}, "gpu07"},
		{"log with no host", map[string]string{"gpu07.log": hostless}, ""},
		{"log with no host in a folder", map[string]string{"gpu07/nccl.log": hostless}, "gpu07"},
		{"environment above a log", map[string]string{"slurm-1.out": "NCCL_DEBUG=INFO\n" + logLine + "\n"}, " gpu07"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := strings.Join(deviceNames(readFiles(t, c.files)), " "); got != c.want {
				t.Errorf("devices %q, want %q", got, c.want)
			}
		})
	}
}
