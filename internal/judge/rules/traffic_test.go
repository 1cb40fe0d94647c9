package rules_test

import (
	"rocectl/internal/model/fabric"
	. "rocectl/internal/model/fabric/fabrictest" //nolint:revive // the fixtures read as its small language
	"rocectl/internal/model/roce"
)

func rise(at, name string, n float64) func(*Fabric) { return func(f *Fabric) { f.Rise(at, name, n) } }

const switchPaused = "nvue.pfc-stats.3.rx-pause-duration"

func freeze(places ...string) func(*Fabric) {
	return func(f *Fabric) {
		for _, at := range places {
			f.Rise(at, switchPaused, 1e7)
		}
	}
}

func perftest(size roce.Bytes, gbps float64, failure *fabric.BenchmarkFailure) func(*Fabric) {
	return func(f *Fabric) {
		f.Benchmarks = append(f.Benchmarks, &fabric.Benchmark{
			Tool: fabric.Perftest, Test: "write_bw", Device: "h2", HCA: "mlx5_1", Origin: At, Failure: failure,
			Rows: []fabric.BenchmarkRow{{Size: size, Gbps: gbps, Origin: At}},
		})
	}
}

var trafficFixtures = []fixture{
	{"traffic-wrong-priority", "priority 0", "error " + nic, "", func(f *Fabric) { f.Rise(nic, "tx_prio0_bytes", Sent); f.Rise(nic, "tx_prio3_bytes", 0) }},
	{"traffic-wrong-priority", "TCP beside RoCE", "", "", rise(nic, "tx_prio0_bytes", 3*Sent)},
	{"traffic-loss", "NAKs", "error " + nic, "", rise(nic, "packet_seq_err", 5000)},
	{"traffic-loss", "a handful", "", "", rise(nic, "packet_seq_err", 20)},
	{"traffic-loss", "out of order on Spectrum-X", "", "profile: spectrum-x", rise(nic, "out_of_sequence", 1e7)},
	{"traffic-loss", "an outlier on Spectrum-X", "error " + nic, "profile: spectrum-x", rise(nic, "roce_adp_retrans", 1e6)},
	{"traffic-loss", "gaps everywhere and no NAK", "", "", func(f *Fabric) { f.NICs(func(at string) { f.Rise(at, "out_of_sequence", 1e7) }) }},
	{"traffic-no-cnp", "marks unanswered", "error " + nic, "", rise(nic, "np_cnp_sent", 0)},
	{"traffic-no-cnp", "CNPs ignored", "error " + nic, "", rise(nic, "rp_cnp_ignored", 1e5)},
	{"traffic-no-cnp", "rate-limited", "", "", rise(nic, "np_cnp_sent", 50)},
	{"pause-heavy", "40%", "error " + nic, "", rise(nic, "rx_prio3_pause_duration", 4e6)},
	{"pause-heavy", "8%", "", "", rise(nic, "rx_prio3_pause_duration", 8e5)},
	{"pause-storm", "at the NIC", "error " + nic, "", rise(nic, "tx_prio3_pause_duration", 9e6)},
	{"pause-storm", "frames, with no clock", "error " + nic, "", func(f *Fabric) {
		f.NICs(func(at string) {
			f.Rise(at, "tx_prio3_pause", 800)
			for i := range f.Wire(at).Samples {
				f.Wire(at).Samples[i].At = fabric.Moment{Step: i}
			}
		})
		f.Rise(nic, "tx_prio3_pause", 240_000)
	}},
	{"pause-storm", "from the switch alone", "error " + nic, "", freeze("l1:swp2")},
	{"pause-storm", "a victim", "", "", func(f *Fabric) { f.Rise(nic, "rx_prio3_pause_duration", 9e6); freeze("s0:swp2")(f) }},
	{"pause-deadlock", "a cycle", "error l0:swp5 l1:swp6 s0:swp2 s1:swp1", "", freeze("l0:swp5", "s0:swp2", "l1:swp6", "s1:swp1")},
	{"pause-deadlock", "a chain", "", "", freeze("l0:swp5", "s0:swp2", "l1:swp6")},
	{"switch-drops", "in the lossless queue", "error l0:swp1", "", rise("l0:swp1", "nvue.egress-queue-stats.3.tx-uc-buffer-discards", 900)},
	{"switch-drops", "in a lossy one", "warning l0:swp1", "", rise("l0:swp1", "nvue.egress-queue-stats.0.tx-uc-buffer-discards", 900)},
	{"switch-drops", "marks", "", "", rise("l0:swp1", "nvue.egress-queue-stats.3.ecn-marked-frames", 1e6)},
	{"ecmp-imbalance", "one full, one idle", "warning l0:swp5", "", func(f *Fabric) { f.Rise("l0:swp5", "nvue.out-bytes", 98e10); f.Rise("l0:swp6", "nvue.out-bytes", 0) }},
	{"ecmp-imbalance", "far from full", "", "", func(f *Fabric) { f.Rise("l0:swp5", "nvue.out-bytes", 4e11); f.Rise("l0:swp6", "nvue.out-bytes", 0) }},
	{"bandwidth-low", "half the link", "warning " + nic, "", perftest(roce.MiB, 190, nil)},
	{"bandwidth-low", "small messages", "", "", perftest(512, 30, nil)},
	{"benchmark-failed", "retries", "error " + nic, "", perftest(0, 0, &fabric.BenchmarkFailure{Kind: fabric.FailedCompletion, Status: 12})},
	{"benchmark-failed", "a result", "", "", perftest(roce.MiB, 390, nil)},
}
