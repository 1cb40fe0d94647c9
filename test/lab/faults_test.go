//go:build lab

package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"rocectl/internal/model/fabric"
)

const faultsDesign = `version: 1
profile: lossless
qos: {marked_by: job}
mtu: 9000
hosts:
  - {names: "node[1-2]", rails: rxe0, speed: 100G}
`

const asDesigned = `dcb app add dev eth1 dscp-prio 26:3 48:6; dcb pfc set dev eth1 prio-pfc 3:on
printf 'NCCL_IB_TC=106\nNCCL_IB_GID_INDEX=1\n' >/etc/nccl.conf`

type diagnosed struct {
	Rule  string
	Where []fabric.Place
}

// diagnoseGuests runs diagnose -w on both guests.
func diagnoseGuests(t *testing.T, l *Lab, interval string) (causes, findings []diagnosed, r Result) {
	t.Helper()
	r = l.Rocectl(t, "diagnose", "-d", "faults.yaml", "-w", Hosts, "--interval", interval, "--timeout", Patience.String(), "--format", "json")
	var answer struct{ Causes, Findings []diagnosed }
	if err := json.Unmarshal([]byte(r.Stdout), &answer); err != nil {
		t.Fatalf("%v\n%s%s", err, r.Stdout, r.Stderr)
	}
	return answer.Causes, answer.Findings, r
}

func TestDiagnoseNamesRealFaults(t *testing.T) {
	l := Use(t)
	if err := os.WriteFile(l.Path("faults.yaml"), []byte(faultsDesign), 0o644); err != nil {
		t.Fatal(err)
	}
	l.Each(t, asDesigned)

	t.Run("none, read by the script", func(t *testing.T) {
		if causes, findings, r := diagnoseGuests(t, l, "1s"); len(causes)+len(findings) > 0 || r.Exit != 0 {
			t.Errorf("exit %d\n%s%s", r.Exit, r.Stdout, r.Stderr)
		}
	})
	l.Install(t)
	const address = "10.78.0.12/24 dev eth1"
	for _, fault := range []struct {
		name, cause, undo string
		rules             []string // the first is the cause
	}{
		{
			"moved GID", "ip address delete " + address + "; ip address add fe80::99/64 dev eth1 nodad; ip address add " + address,
			"ip address delete " + address + "; ip address delete fe80::99/64 dev eth1; ip address add " + address, []string{"nccl-gid"},
		},
		{"MTU 1500", "ip link set eth1 mtu 1500", "ip link set eth1 mtu 9000", []string{"mtu-host"}},
		{"trust and PFC drift", "dcb app flush dev eth1; dcb pfc set dev eth1 prio-pfc 3:off", asDesigned, []string{"qos-trust", "pfc-off"}},
		{"link down", "ip link set eth1 down", "ip link set eth1 up", []string{"link-down"}},
	} {
		t.Run(fault.name, func(t *testing.T) {
			l.Node2.Sh(t, fault.cause)
			defer l.Node2.Sh(t, fault.undo)
			causes, findings, r := diagnoseGuests(t, l, "0s")
			names := func(rule string) func(diagnosed) bool {
				return func(d diagnosed) bool {
					return d.Rule == rule && len(d.Where) > 0 && !slices.ContainsFunc(d.Where, func(p fabric.Place) bool { return p.Device != "node2" })
				}
			}
			named := r.Exit == 1 && len(causes) == 1 && names(fault.rules[0])(causes[0])
			for _, rule := range fault.rules {
				named = named && slices.ContainsFunc(findings, names(rule))
			}
			if !named {
				t.Errorf("want %v on node2 alone; exit %d, causes %v, findings %v\n%s", fault.rules, r.Exit, causes, findings, r.Stderr)
			}
		})
	}

	t.Run("packet loss", func(t *testing.T) {
		l.Each(t, "rm /etc/nccl.conf")
		const perftest = "ib_write_bw -d rxe0 --tclass 106 --size 65536 --tx-depth 8 --qp-timeout 18 --run_infinitely"
		l.Node1.Sh(t, "tc qdisc add dev eth1 root netem loss 3%")
		l.Node2.Start(t, perftest)
		Eventually(t, "the server", func() bool { return l.Node2.Sh(t, "ss -Hltn sport = 18515") != "" })
		l.Node1.Start(t, fmt.Sprint(perftest, " ", l.Node2.Address))
		Eventually(t, "loss", func() bool {
			return l.Node2.Sh(t, "cat /sys/class/infiniband/rxe0/ports/1/hw_counters/out_of_seq_request") != "0\n"
		})
		// The rule wants 10 events. At worst each loss waits for the timeout of 1.07 s, which is one event,
		// and a busy machine runs the guests at half speed.
		if causes, findings, r := diagnoseGuests(t, l, "30s"); len(causes) == 0 || causes[0].Rule != "traffic-loss" {
			t.Errorf("exit %d, causes %v, findings %v\n%s", r.Exit, causes, findings, r.Stderr)
		}
	})
}
