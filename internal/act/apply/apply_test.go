package apply

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
)

// memory is a kernel that can fail, as a tree on disk cannot. The tests under test/lab have a real one.
type memory struct {
	values map[string]string
	writes int
	// before runs ahead of each write, and its error fails that.
	before func(c fabric.Change) error
}

var errIgnored = errors.New("the write is accepted, and ignored")

func (m *memory) get(c fabric.Change) (string, error) {
	if value, found := m.values[Step{Change: c}.target()]; found {
		return value, nil
	}
	return "", errors.ErrUnsupported
}

func (m *memory) set(c fabric.Change) error {
	if m.writes++; m.before != nil {
		if err := m.before(c); errors.Is(err, errIgnored) {
			return nil
		} else if err != nil {
			return err
		}
	}
	m.values[Step{Change: c}.target()] = c.Value
	return nil
}

var drifted = map[string]string{
	"eth0 mtu": "1500", "eth0 dcbx": "firmware (0x0c)", "eth0 pfc": "none", "eth0 trust": "pcp",
	"eth0 dscp-map.26": "none", "eth0 dscp-map.48": "6", "mlx5_0/1 traffic-class": "", "mlx5_0/1 cm-tos": "104",
}

var designed = map[string]string{
	"eth0 mtu": "9000", "eth0 dcbx": "host", "eth0 pfc": "3", "eth0 trust": "dscp",
	"eth0 dscp-map.26": "3", "eth0 dscp-map.48": "6", "mlx5_0/1 traffic-class": "106", "mlx5_0/1 cm-tos": "104",
}

const driftedSettings = 6

type bench struct {
	*testing.T
	*memory
	tree *probetest.Host
	host *host
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, tree: probetest.New(t, 1)}
	b.inspect()
	b.reset()
	return b
}

func (b *bench) inspect() {
	var err error
	b.host, err = inspect(b.Context(), b.tree.Root)
	b.check(err)
	b.host.kernel, b.host.linkWait = b.memory, time.Millisecond
}

func (b *bench) reset() {
	b.memory = &memory{values: maps.Clone(drifted)}
	b.host.kernel = b.memory
	b.tree.Remove("var")
}

func (b *bench) check(err error) {
	if b.Helper(); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) request(settings string) Request {
	d, err := design.Parse("fabric.yaml", strings.NewReader("{version: 1, profile: lossless, "+settings+"}"), nil)
	b.check(err)
	r, err := Request{Run: time.Now(), Write: true, Force: true}.For(d, "gpu07")
	b.check(err)
	return r
}

var rollback = Request{Rollback: true, Write: true, Force: true}

func (b *bench) do(r Request, state State, values map[string]string) *Outcome {
	b.Helper()
	o, err := b.host.do(b.Context(), r)
	b.check(err)
	if diff := cmp.Diff(values, b.values); diff != "" || o.State != state {
		b.Fatalf("got %+v, want %s (-want +got)\n%s", o, state, diff)
	}
	return o
}

// killedAt ends a request before its nth write, with nothing cleaned up but the lock.
func (b *bench) killedAt(n int, r Request) {
	b.Helper()
	b.writes, b.before = 0, func(fabric.Change) error {
		if b.writes == n {
			panic("killed")
		}
		return nil
	}
	defer func() {
		if b.before = nil; recover() == nil {
			b.Fatalf("there was no write %d", n)
		}
	}()
	_, _ = b.host.do(b.Context(), r)
}

func TestWritesOnlyWhatDiffers(t *testing.T) {
	b := newBench(t)
	b.do(b.request("mtu: 9000"), Changed, designed)
	b.do(b.request("mtu: 9000"), Unchanged, designed)
	if b.writes != driftedSettings {
		t.Errorf("%d writes, want %d", b.writes, driftedSettings)
	}
	smaller := maps.Clone(designed)
	smaller["eth0 mtu"] = "4200"
	b.do(b.request("mtu: 4200"), Changed, smaller)
	b.do(rollback, Changed, designed)
	b.do(rollback, Changed, drifted)
	b.do(rollback, Unchanged, drifted)
}

func TestKilledBetweenAnyTwoWrites(t *testing.T) {
	b := newBench(t)
	r := b.request("mtu: 9000")
	for n := 2; n <= driftedSettings; n++ {
		b.reset()
		b.killedAt(n, r)
		b.do(rollback, Changed, drifted)

		b.killedAt(n, r)
		b.do(r, Changed, designed)
		b.killedAt(n, rollback)
		b.do(r, Changed, designed)
		b.killedAt(n, rollback)
		b.do(rollback, Changed, drifted)
	}
}

func TestUndoesAFailedChange(t *testing.T) {
	b := newBench(t)
	for _, failure := range []error{errors.New("refused"), errIgnored} {
		for n := 1; n <= driftedSettings; n++ {
			b.reset()
			b.before = func(fabric.Change) error { return map[bool]error{true: failure}[b.writes == n] }
			b.do(b.request("mtu: 9000"), Undone, drifted)
			b.do(rollback, Unchanged, drifted)
		}
	}
}

func TestRollbackAfterAnApplyThatUndidItself(t *testing.T) {
	b := newBench(t)
	b.do(b.request("mtu: 9000"), Changed, designed)
	b.before = func(c fabric.Change) error { return map[string]error{"4200": errors.New("refused")}[c.Value] }
	var failed Request
	for range maxRuns {
		failed = b.request("mtu: 4200")
		b.do(failed, Undone, designed)
	}
	// The run's time is what keeps a fleet's other hosts from undoing the apply before it.
	if o := b.do(rollback, Unchanged, designed); !o.Run.Equal(failed.Run) || !strings.Contains(o.Notes[0], "undid itself") {
		t.Errorf("got %+v", o)
	}
	b.do(rollback, Changed, drifted)
}

func TestRefusesTheQoSOfAnUnknownDriver(t *testing.T) {
	b := newBench(t)
	b.host.Interfaces["eth0"].Driver.Value = "bnxt_en"
	b.values["eth0 global-pause"] = fabric.On
	onlyMTU := maps.Clone(b.values)
	onlyMTU["eth0 mtu"] = "9000"
	if o := b.do(b.request("mtu: 9000"), Changed, onlyMTU); o.Sound() || !strings.Contains(o.Faults[0], "bnxt_en") {
		t.Errorf("got %+v", o)
	}
	b.values = maps.Clone(designed)
	if o := b.do(b.request("mtu: 9000"), Unchanged, designed); !o.Sound() {
		t.Errorf("a port that matches already gives %+v", o)
	}
}

func TestKeepsTheJournalIfUndoingFails(t *testing.T) {
	b := newBench(t)
	b.before = func(fabric.Change) error { return map[bool]error{true: errors.New("dead")}[b.writes > 1] }
	half := maps.Clone(drifted)
	half["eth0 dcbx"] = "host"
	b.do(b.request("mtu: 9000"), Failed, half)
	b.do(rollback, Failed, half)
	b.before = nil
	b.do(rollback, Changed, drifted)
}

func TestUndoesAnInterruptOrADeadLink(t *testing.T) {
	b := newBench(t)
	ctx, interrupt := context.WithCancel(t.Context())
	b.before = func(fabric.Change) error { interrupt(); return nil }
	if o, err := b.host.do(ctx, b.request("mtu: 9000")); err != nil || o.State != Undone || !maps.Equal(b.values, drifted) {
		t.Errorf("got %+v, %v", o, err)
	}
	b.tree.Write("sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN")
	if o := b.do(b.request("mtu: 9000"), Undone, drifted); !strings.Contains(o.Error, "link of mlx5_0/1 is down") {
		t.Error(o.Error)
	}
}

func TestRestoresASettingThatAnotherMoved(t *testing.T) {
	b := newBench(t)
	b.before = func(c fabric.Change) error {
		if c.Setting == fabric.SettingDCBX && c.Value == fabric.DCBXHost {
			b.values["eth0 dscp-map.48"] = "none"
		}
		return nil
	}
	b.do(b.request("mtu: 9000"), Changed, designed)
}

func TestDoesNotMarkAnUnreadyPort(t *testing.T) {
	b := newBench(t)
	b.values = map[string]string{"eth0 mtu": "1500", "eth0 global-pause": "on", "mlx5_0/1 traffic-class": ""}
	onlyMTU := maps.Clone(b.values)
	onlyMTU["eth0 mtu"] = "9000"
	if o := b.do(b.request("mtu: 9000"), Changed, onlyMTU); o.Sound() {
		t.Errorf("a port with no DCB is sound: %+v", o)
	}
}

func TestOneRunAtATime(t *testing.T) {
	b := newBench(t)
	var second error
	b.before = func(fabric.Change) error {
		b.before = nil
		_, second = b.host.do(t.Context(), rollback)
		return nil
	}
	if b.do(b.request("mtu: 9000"), Changed, designed); second == nil || !strings.Contains(second.Error(), "another apply") {
		t.Errorf("the second run gave %v", second)
	}
}

func TestRefusesWhatIsInUse(t *testing.T) {
	const function = "sys/class/net/eth0/device/"
	for want, arrange := range map[string]func(*bench){
		"":                         func(*bench) {},
		"it is held by [ko2iblnd]": func(b *bench) { b.host.HCAs["mlx5_0"].Users.Value = []string{"[ko2iblnd]"} },
		"does not list the queue":  func(b *bench) { b.host.HCAs["mlx5_0"].Users = fabric.Fact[[]string]{} },
		"out of sight":             func(b *bench) { b.tree.Write(function+"virtfn0/driver", "vfio-pci") },
		"squeue is not on":         func(b *bench) { b.tree.Write("proc/9/comm", "slurmd") },
		"Slurm job 77 holds":       func(b *bench) { b.tree.WriteAll("proc/8", "cmdline", "slurmstepd: [77.batch]") },
		"mlx5_9 (on the same cable) is held by python3": func(b *bench) {
			virtual := strings.TrimSuffix(probetest.Function(0), "0") + "2"
			b.tree.Link(virtual+"/physfn", probetest.Function(0))
			b.tree.Link("sys/class/infiniband/mlx5_9/device", virtual)
			b.tree.Write("sys/class/infiniband/mlx5_9/ports/1/link_layer", "Ethernet")
			b.inspect()
			b.host.HCAs["mlx5_0"].Users.Set(nil, new(fabric.Origin))
			b.host.HCAs["mlx5_9"].Users.Set([]string{"python3"}, new(fabric.Origin))
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			t.Setenv("SSH_CONNECTION", "none")
			b := newBench(t)
			b.tree.WriteAll("proc/8", "comm", "slurmstepd", "cmdline", "/usr/sbin/slurmstepd infinity")
			b.host.HCAs["mlx5_0"].Users.Set(nil, new(fabric.Origin))
			arrange(b)
			r := b.request("mtu: 9000")
			if r.Force = false; want == "" {
				b.do(r, Changed, designed)
			} else if o := b.do(r, Refused, drifted); len(o.Refusals) != 1 || !strings.Contains(o.Refusals[0], want) {
				t.Errorf("refused with %q", o.Refusals)
			}
		})
	}
}

func TestJournalVersion1(t *testing.T) {
	frozen, err := os.ReadFile("testdata/journal-v1.json")
	b := newBench(t)
	b.check(err)
	b.tree.Write(JournalPath, strings.TrimSpace(string(frozen)))
	j, err := loadJournal(b.tree.Root)
	b.check(err)
	b.check(j.save())
	saved, err := os.ReadFile(j.path)
	b.check(err)
	if diff := cmp.Diff(string(frozen), string(saved)); diff != "" {
		t.Error(diff)
	}

	b.values = maps.Clone(designed)
	b.host.Boot.Value = "another"
	if o := b.host.plan(Request{Rollback: true}, j); len(o.Refusals) != 1 {
		t.Errorf("a journal from before a restart gives %+v", o)
	}
	want := maps.Clone(designed)
	want["eth0 dscp-map.26"], want["mlx5_0/1 traffic-class"] = "0,5", ""
	b.do(rollback, Changed, want)

	for text, cause := range map[string]string{
		`{"version": 2, "runs": {}}`: "upgrade", `{}`: "no version", string(frozen[:200]): "damaged",
		strings.Replace(string(frozen), "eth0", "../eth0", 1): "not a setting",
	} {
		if _, err := parseJournal([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v, want %s", text, err, cause)
		}
	}
}

func FuzzJournal(f *testing.F) {
	// Shrinking a find takes time by the square of its length, so the seeds are short.
	f.Add([]byte(`{"version":1,"runs":[]}`))
	f.Add([]byte(`{"version":1,"runs":[{"started":"2026-03-01T12:00:00Z","changes":[{"place":{"port":"a/1"},"netdev":"e"}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := parseJournal(data)
		if err != nil {
			return
		}
		for _, r := range j.Runs {
			for _, s := range r.Steps {
				if file, _ := (system{}).file(s.Change); j.Version != journalVersion || strings.Contains(file+"/", "/../") {
					t.Errorf("version %d was read, with a step that writes %s", j.Version, file)
				}
			}
		}
	})
}
