package diagnose_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
	"rocectl/internal/testkit/testenv"
)

// advice holds, for each public incident, what its fix or next steps must say and, after "!", must not.
var advice = map[string][]string{
	"default-gid0-v1":                 {"NCCL_IB_GID_INDEX=3", "2.21"},
	"gid-index-differs-by-host":       {"unset NCCL_IB_GID_INDEX", "!GID_INDEX=4"},
	"macvlan-sparse-gid-table":        {"upgrade NCCL", "7 on pod-a", "11 on pod-b"},
	"broadcom-ipv6-only-gids":         {"NCCL_IB_GID_INDEX=3", "AF_INET6"},
	"traffic-class-unset-lossy":       {"NCCL_IB_TC=236", "!106"},
	"mtu-after-switch-speed-change":   {"ping -M do"},
	"memlock-8m":                      {"unlimited"},
	"acs-breaks-gpudirect":            {"NCCL_NET_GDR_LEVEL=0", "disable ACS"},
	"old-nccl-misses-peermem":         {"2.23.4", "!modprobe"},
	"image-lacks-libibverbs":          {"install libibverbs"},
	"hca-prefix-match":                {"=mlx5_1:1"},
	"same-subnet-arp-flux":            {"arp_ignore", "arp_announce", "ip rule"},
	"hca-list-includes-other-network": {"'=roceP2p1s0f1:1'"},
	"bond-single-qp":                  {"NCCL_IB_QPS_PER_CONNECTION=2", "NCCL_IB_SPLIT_DATA_ON_QPS=0"},
	"hca-count-differs":               {"erdma_1", "=erdma_0", "unset NCCL_IGNORE_NET_MISMATCH"},
	"unconfirmed-ib-roce-mixed":       {"^=mlx5_2"},
	"unconfirmed-pfc-off":             {"mlnx_qos", "twice", "switch"},
}

func TestPublicIncidents(t *testing.T) {
	table, err := os.ReadFile(testenv.Shared(t, "incidents", "EXPECTED.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		name, ids, device, kind := cells[0], strings.Split(cells[1], "|"), cells[2], cells[3]
		t.Run(name, func(t *testing.T) {
			e, err := intake.Paths(t.Context(), []string{testenv.Shared(t, "incidents", name)}, nil)
			if err != nil {
				t.Fatal(err)
			}
			d := run(fabric.Resolve(e))
			fits := func(id rules.ID, where []fabric.Place) bool {
				return slices.Contains(ids, string(id)) && (device == "-" || slices.ContainsFunc(where, func(at fabric.Place) bool { return at.Device == device }))
			}
			cause := slices.IndexFunc(d.Causes, func(c *diagnose.Cause) bool { return fits(c.Rule, c.Where) })
			finding := slices.IndexFunc(d.Findings, func(f *rules.Finding) bool { return fits(f.Rule, f.Where) })
			strong := len(d.Causes) > 0 && d.Causes[0].Confidence != diagnose.Possible
			if !map[string]bool{
				"conclude": cause == 0 && strong,
				"suspect":  cause >= 0 && cause < 3 && len(d.Causes[cause].Next) > 0,
				"hint":     finding >= 0 && !d.Has(rules.Error) && !strong,
				"clean":    len(d.Causes) == 0 && !d.Has(rules.Error),
			}[kind] {
				t.Fatalf("want %s %v on %s; it is cause %d and finding %d", kind, ids, device, cause, finding)
			}
			var said string
			if cause >= 0 {
				said = fmt.Sprint(d.Causes[cause].Fix, d.Causes[cause].Next)
			} else if finding >= 0 {
				said = fmt.Sprint(d.Findings[finding].Fix)
			}
			for _, words := range advice[name] {
				if words, banned := strings.CutPrefix(words, "!"); strings.Contains(said, words) == banned {
					t.Errorf("%q (banned: %t) in: %s", words, banned, said)
				}
			}
		})
	}
}
