package rules_test

import (
	"rocectl/internal/model/fabric"
	. "rocectl/internal/model/fabric/fabrictest" //nolint:revive // the fixtures read as its small language
)

func export(f *Fabric, name, value string) {
	f.Hosts(func(h string) { f.Rank(h).Env.Set(name, value, At) })
}

func moveGID(f *Fabric) { f.RDMA(nic).GIDs.Value.Entries[3].Index = 5 }

func addPort(f *Fabric, name string) { f.Device("h2").RDMA.At(name).Up = Is(true) }

var jobFixtures = []fixture{
	{"nccl-gid", "moved under a pin", "error " + nic, "", func(f *Fabric) { export(f, "NCCL_IB_GID_INDEX", "3"); moveGID(f) }},
	{"nccl-gid", "pinned to v1", "error " + allNICs, "", func(f *Fabric) { export(f, "NCCL_IB_GID_INDEX", "2") }},
	{"nccl-gid", "an old release's default", "warning " + allNICs, "", func(f *Fabric) { f.Hosts(func(h string) { f.Rank(h).Version = Is("2.20.5") }) }},
	{"nccl-gid", "another family", "error " + nic, "", func(f *Fabric) { export(f, "NCCL_IB_GID_INDEX", "3"); readdress(f, "fd00::2/64") }},
	{"nccl-gid", "moved with no pin", "", "", moveGID},
	{"nccl-hca", "by prefix", "error h2:mlx5_10", "", func(f *Fabric) { export(f, "NCCL_IB_HCA", "mlx5_0,mlx5_1"); addPort(f, "mlx5_10/1") }},
	{"nccl-hca", "no match", "error h[1-4]", "", func(f *Fabric) { export(f, "NCCL_IB_HCA", "bnxt_re") }},
	{"nccl-hca", "exact", "", "", func(f *Fabric) { export(f, "NCCL_IB_HCA", "=mlx5_0,mlx5_1"); addPort(f, "mlx5_10/1") }},
	{"nccl-hca", "a prefix on purpose", "", "", func(f *Fabric) { export(f, "NCCL_IB_HCA", "mlx5"); addPort(f, "mlx5_10/1") }},
	{"nccl-socket", "in the log", "error h2", "", func(f *Fabric) { f.Rank("h2").Network = Is("Socket") }},
	{"nccl-socket", "disabled is 0", "", "", func(f *Fabric) { export(f, "NCCL_IB_DISABLE", "0") }},
	{"nccl-mismatch", "a version", "error h2", "", func(f *Fabric) { f.Rank("h2").Version = Is("2.26.2") }},
	{"nccl-mismatch", "an algorithm", "error h2", "", func(f *Fabric) { f.Rank("h2").Env.Set("NCCL_ALGO", "Tree", At) }},
	{"nccl-mismatch", "a narrower filter", "error h2", "", func(f *Fabric) {
		export(f, "NCCL_IB_HCA", "=mlx5_0,mlx5_1")
		f.Rank("h2").Env.Set("NCCL_IB_HCA", "=mlx5_0", At)
	}},
	{"nccl-mismatch", "a filter in other words", "", "", func(f *Fabric) {
		export(f, "NCCL_IB_HCA", "=mlx5_0,mlx5_1")
		f.Rank("h2").Env.Set("NCCL_IB_HCA", "mlx5", At)
	}},
	{"nccl-mismatch", "another job", "", "", func(f *Fabric) { f.Rank("h2").Version, f.Rank("h2").Job = Is("2.26.2"), Is("8") }},
	{"nccl-qps", "a bond", "warning h2:mlx5_bond_0", "", func(f *Fabric) { addPort(f, "mlx5_bond_0/1") }},
	{"nccl-qps", "two queue pairs", "", "", func(f *Fabric) { addPort(f, "mlx5_bond_0/1"); export(f, "NCCL_IB_QPS_PER_CONNECTION", "2") }},
	{"nccl-error", "the first failure, not the flushes", "error " + nic, "", func(f *Fabric) {
		f.Log("h2", fabric.Event{Kind: fabric.EventCompletion, Status: 12, Port: "mlx5_1"})
		f.Log("h3", fabric.Event{Kind: fabric.EventCompletion, Status: 5})
	}},
	{"nccl-error", "an ordinary log", "", "", func(f *Fabric) { f.Log("h2", fabric.Event{Kind: fabric.EventChannel}) }},
}
