package fakefleet_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"rocectl/internal/intent/baseline"
	judge "rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
	"rocectl/internal/testkit/fakefleet"
)

// shownBy gives the rules whose fault each kind is.
var shownBy = map[fakefleet.Kind][]rules.ID{
	fakefleet.LostQoS: {"qos-trust", "qos-tos", "pfc-off"}, fakefleet.Unmarked: {"qos-trust", "qos-tos"}, fakefleet.DSCPAsToS: {"qos-tos"},
	fakefleet.MovedGID: {"nccl-gid"}, fakefleet.SlowLink: {"link-speed"}, fakefleet.CRCErrors: {"link-errors"},
	fakefleet.PauseStorm: {"pause-storm"}, fakefleet.SlowReceiver: {"pause-storm"}, fakefleet.ThrottledGPU: {"gpu-throttled"},
	fakefleet.SwappedRails: {"rail-crossed"}, fakefleet.PFCOff: {"pfc-off"}, fakefleet.SmallMTU: {"mtu-mismatch"},
	fakefleet.Remapped: {"qos-dscp-map"}, fakefleet.ECNOff: {"ecn-off"}, fakefleet.LateECN: {"ecn-after-pfc"}, fakefleet.NoWatchdog: {"pfc-watchdog"},
}

// trial is one kind of fault, and the devices that can have it.
type trial struct {
	kind    fakefleet.Kind
	devices []string
	port    string
	random  *rand.Rand
}

type files map[string]string

// forEveryFault runs a property on each kind of fault, on hosts and on switches.
func forEveryFault(t *testing.T, property func(*testing.T, trial)) {
	t.Helper()
	var trials []trial
	for _, kind := range fakefleet.HostKinds() {
		trials = append(trials, trial{kind: kind, devices: []string{"su1-n01", "su1-n02", "su2-n01", "su2-n02", "su3-n01", "su3-n02"}, port: "mlx5_1"})
	}
	for _, kind := range fakefleet.SwitchKinds() {
		trials = append(trials, trial{kind: kind, devices: []string{"su1-l0", "su1-l1", "su2-l1", "su3-l2", "spine01", "spine02"}})
	}
	for seed, c := range trials {
		c.random = rand.New(rand.NewPCG(uint64(seed), 13))
		t.Run(string(c.kind)+" on "+c.devices[0], func(t *testing.T) {
			t.Parallel()
			property(t, c)
		})
	}
}

// evidence generates a fleet in which some devices, drawn at random, have the fault.
func (c trial) evidence(t *testing.T, faulty int) files {
	t.Helper()
	spec := fakefleet.Spec{Seed: c.random.Uint64(), Units: 3, Hosts: 2, Rails: 3, Spines: 2, Load: fakefleet.Heavy, PinGID: c.kind == fakefleet.MovedGID}
	for _, i := range c.random.Perm(len(c.devices))[:faulty] {
		spec.Faults = append(spec.Faults, fakefleet.Fault{Kind: c.kind, Device: c.devices[i], Port: c.port})
	}
	fleet, err := fakefleet.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	all := files{}
	for name, file := range fleet.Evidence().(fstest.MapFS) {
		all[name] = string(file.Data)
	}
	return all
}

func (f files) read(t *testing.T) *fabric.Evidence {
	t.Helper()
	folder := fstest.MapFS{}
	for name, text := range f {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	e, err := intake.FS(t.Context(), folder, "evidence")
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func diagnosisOf(e *fabric.Evidence) *judge.Diagnosis {
	return judge.Run(rules.Run(baseline.New(fabric.Resolve(e), nil), time.Time{}))
}

func causesOf(d *judge.Diagnosis) (lines []string) {
	for _, c := range d.Causes {
		lines = append(lines, fmt.Sprint(c.Confidence, " ", c.Rule, c.Where, len(c.Effects), len(c.Victims)))
	}
	return lines
}

func ruledOut(d *judge.Diagnosis) (ids []rules.ID) {
	for _, r := range d.RuledOut {
		ids = append(ids, r.Rule)
	}
	return ids
}

func otherJob(host string, rank int, last string) string {
	prefix := host + ":70:81 [0] NCCL "
	return prefix + "INFO NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:192.0.2." + fmt.Sprint(rank+1) + "<0>\n" +
		prefix + fmt.Sprintf("INFO comm 0x55 rank %d nRanks 2 nNodes 2 localRanks 1 localRank 0 MNNVL 0\n", rank) + prefix + last + "\n"
}

func TestUnrelatedEvidenceChangesNoCause(t *testing.T) {
	const (
		connected = "INFO Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/0/GDRDMA"
		failed    = "WARN NET/IB : Got completion from peer 192.0.2.2<4100> with error 12, opcode 0, len 0, vendor err 129"
	)
	unrelated := []files{
		{"notes.md": "The job has been slow since Tuesday.\n", "df.txt": "root@login1:~# df\nFilesystem 1K-blocks\n/dev/sda1 100\n"},
		{"oob1.txt": "nv set system hostname oob1\nnv set interface swp1-4 link speed 1G\nnv set interface swp1-4 link mtu 1500\n"},
		{"slurm-77.out": otherJob("far1", 0, connected) + otherJob("far2", 1, connected)},
		{"slurm-78.out": otherJob("far1", 0, failed) + otherJob("far2", 1, connected)},
	}
	isOurs := func(at fabric.Place) bool { return strings.HasPrefix(at.Device, "s") }
	forEveryFault(t, func(t *testing.T, c trial) {
		own := c.evidence(t, 1)
		want := causesOf(diagnosisOf(own.read(t)))
		for _, extra := range unrelated {
			both := maps.Clone(own)
			maps.Copy(both, extra)
			d := diagnosisOf(both.read(t))
			d.Causes = slices.DeleteFunc(d.Causes, func(c *judge.Cause) bool { // those of the other job's failure
				return !slices.ContainsFunc(slices.Concat(c.Faults, c.Effects), func(h *rules.Hit) bool { return isOurs(h.Place) })
			})
			if got := causesOf(d); !slices.Equal(got, want) {
				t.Errorf("with %v:\n got %q\nwant %q", slices.Sorted(maps.Keys(extra)), got, want)
			}
		}
	})
}

var prompt = regexp.MustCompile(`(?m)^\w+@[\w-]+:\S*[#$] `)

// without leaves out each device, and each command of the others, with some chance.
func (f files) without(r *rand.Rand, device, command float64) files {
	less := files{}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		starts := append(prompt.FindAllStringIndex(f[name], -1), []int{len(f[name])})
		if len(starts) == 1 { // the job's log, which names the hosts
			less[name] = f[name]
			continue
		}
		if r.Float64() < device {
			continue
		}
		for i, start := range starts[:len(starts)-1] {
			if r.Float64() >= command {
				less[name] += f[name][start[0]:starts[i+1][0]]
			}
		}
	}
	return less
}

func TestLessEvidenceNeverRulesOutMore(t *testing.T) {
	forEveryFault(t, func(t *testing.T, c trial) {
		all := c.evidence(t, 1)
		whole := ruledOut(diagnosisOf(all.read(t)))
		if len(whole) == 0 {
			t.Fatal("the whole evidence rules out nothing")
		}
		for _, chance := range [][2]float64{{0.2, 0}, {0.6, 0}, {0, 0.02}, {0, 0.1}, {0, 0.4}, {0.2, 0.2}} {
			for _, id := range ruledOut(diagnosisOf(all.without(c.random, chance[0], chance[1]).read(t))) {
				if !slices.Contains(whole, id) {
					t.Errorf("%s is ruled out only when devices and commands are left out with the chances %v", id, chance)
				}
			}
		}
	})
}

func TestAFaultIsNeverRuledOutOnAnyShareOfTheFleet(t *testing.T) {
	forEveryFault(t, func(t *testing.T, c trial) {
		ids := shownBy[c.kind]
		if c.kind == fakefleet.SmallMTU && c.port == "" {
			ids = []rules.ID{"mtu-path"}
		}
		if len(ids) == 0 {
			t.Fatal("no rule is listed for the kind")
		}
		for faulty := 1; faulty <= len(c.devices); faulty++ {
			if c.kind == fakefleet.SwappedRails && faulty == len(c.devices) {
				continue // each rail is then on one leaf again
			}
			d := diagnosisOf(c.evidence(t, faulty).read(t))
			for _, id := range ids {
				if d.IsRuledOut(id) {
					t.Errorf("%s is ruled out with %d of %d devices at fault", id, faulty, len(c.devices))
				}
			}
		}
	})
}

func TestTheWayEvidenceIsSavedChangesNothing(t *testing.T) {
	each := func(change func(name, text string) (string, string)) func(files) files {
		return func(plain files) files {
			changed := files{}
			for _, name := range slices.Sorted(maps.Keys(plain)) {
				to, text := change(name, plain[name])
				changed[to] += text
			}
			return changed
		}
	}
	lineStart := regexp.MustCompile(`(?m)^(.)`)
	forms := map[string]func(files) files{
		"CRLF":     each(func(name, text string) (string, string) { return name, strings.ReplaceAll(text, "\n", "\r\n") }),
		"a BOM":    each(func(name, text string) (string, string) { return name, "\ufeff" + text }),
		"indented": each(func(name, text string) (string, string) { return name, lineStart.ReplaceAllString(text, "    $1") }),
		"renamed": each(func(name, text string) (string, string) {
			if prompt.MatchString(text) { // only its name says which collective a benchmark ran
				name = fmt.Sprintf("%x.txt", name)
			}
			return "ticket/" + name, text
		}),
		"one paste": each(func(name, text string) (string, string) {
			if prompt.MatchString(text) {
				name = "paste.txt"
			}
			return name, text
		}),
	}
	forEveryFault(t, func(t *testing.T, c trial) {
		plain := c.evidence(t, 1)
		answer := func(e *fabric.Evidence) string {
			d := diagnosisOf(e)
			return fmt.Sprint(causesOf(d), ruledOut(d))
		}
		want := answer(plain.read(t))
		for name, form := range forms {
			if got := answer(form(plain).read(t)); got != want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
		}
		var saved bytes.Buffer
		if err := plain.read(t).Write(&saved); err != nil {
			t.Fatal(err)
		}
		if got := answer(files{"all.jsonl": saved.String()}.read(t)); got != want {
			t.Errorf("a snapshot:\n got %s\nwant %s", got, want)
		}
	})
}
