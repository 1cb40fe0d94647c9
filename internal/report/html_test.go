package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
	"rocectl/internal/report/page"
	"rocectl/internal/testkit/fakefleet"
)

// pageOf diagnoses two units of hosts with two rails, once edit has changed their files.
func pageOf(t *testing.T, hosts int, edit func(fstest.MapFS), faults ...fakefleet.Fault) *page.Page {
	t.Helper()
	f, err := fakefleet.New(fakefleet.Spec{Units: 2, Hosts: hosts, Rails: 2, Spines: 2, Load: fakefleet.Heavy, Faults: faults})
	if err != nil {
		t.Fatal(err)
	}
	files := f.Evidence()
	if edit != nil {
		edit(files.(fstest.MapFS))
	}
	e, err := intake.FS(t.Context(), files, ".")
	if err != nil {
		t.Fatal(err)
	}
	e.Problems = append(e.Problems, &fabric.Problem{Kind: fabric.Missing, Device: "gone", Message: "no answer"})
	return NewDiagnosis(diagnose.Run(rules.Run(baseline.New(fabric.Resolve(e), nil), time.Now())), false).page()
}

func drawing(t *testing.T, p *page.Page, id string) page.Block {
	t.Helper()
	i := slices.IndexFunc(p.Sections, func(s page.Section) bool { return s.ID == id })
	if i < 0 {
		t.Fatalf("the page has no section %q", id)
	}
	return p.Sections[i].Cards[0].Blocks[0]
}

func cellsIn(h *page.Heat, state page.State) (names []string) {
	for _, host := range h.Hosts {
		for i, c := range host.Cells {
			if c.State == state {
				names = append(names, host.Name+":"+h.Rails[i])
			}
		}
	}
	return names
}

func TestMapBlamesOnlyTheCulprit(t *testing.T) {
	p := pageOf(t, 3, nil, fakefleet.Fault{Kind: fakefleet.Unmarked, Device: "su2-n02", Port: "mlx5_1"})
	if diff := cmp.Diff([]string{"su2-n02:mlx5_1"}, cellsIn(drawing(t, p, "nics").Heat, page.Fault)); diff != "" {
		t.Error(diff)
	}
}

func TestMapShowsWhatIsUnknown(t *testing.T) {
	heat := drawing(t, pageOf(t, 3, func(files fstest.MapFS) {
		files["su1-n03.txt"].Data = []byte("root@su1-n03:~# ibdev2netdev\nmlx5_0 port 1 ==> enp24s0np0 (Up)\nmlx5_1 port 1 ==> enp64s0np0 (Up)\n")
		delete(files, "su2-n01.txt") // the benchmark still names it
	}), "nics").Heat
	want := []string{"gone:mlx5_0", "gone:mlx5_1", "su1-n03:mlx5_0", "su1-n03:mlx5_1", "su2-n01:mlx5_0", "su2-n01:mlx5_1"}
	if diff := cmp.Diff(want, cellsIn(heat, page.Unknown)); diff != "" {
		t.Error(diff)
	}
	for _, host := range heat.Hosts {
		for i, c := range host.Cells {
			if note := heat.Notes[c.Note]; c.State == page.Clear && note != "" {
				t.Errorf("%s:%s is drawn as clear, but %s", host.Name, heat.Rails[i], note)
			}
			if measured := strings.Trim(c.Values, ",") != ""; measured == (c.State == page.Unknown) {
				t.Errorf("%s:%s is %v, with the figures %q", host.Name, heat.Rails[i], c.State, c.Values)
			}
		}
	}
}

func TestTopologyFollowsPausesFromTheStorm(t *testing.T) {
	g := drawing(t, pageOf(t, 6, nil, fakefleet.Fault{Kind: fakefleet.PauseStorm, Device: "su2-n03", Port: "mlx5_1"}), "topology").Graph
	if len(g.Tiers) != 3 || len(g.Tiers[0]) > roomyTier {
		t.Fatalf("%d tiers, the first of %d nodes; want 3, with the 12 hosts folded", len(g.Tiers), len(g.Tiers[0]))
	}
	i := slices.IndexFunc(g.Tiers[0], func(n *page.Node) bool { return n.State == page.Fault })
	if i < 0 || g.Tiers[0][i].Name != "su2-n03" {
		t.Fatal("su2-n03 has no node of its own, marked as the fault")
	}
	at := g.Tiers[0][i]
	for _, tier := range g.Tiers[1:] {
		j := slices.IndexFunc(g.Links, func(l *page.Link) bool { return l.Kind == page.Pause && l.From == at && slices.Contains(tier, l.To) })
		if j < 0 {
			t.Fatalf("no pauses lead up from %s", at.Name)
		}
		at = g.Links[j].To
	}
}

func TestMapOfUnlikeHosts(t *testing.T) {
	for hosts, want := range map[int]int{3: 3, maxRails + 1: 1} { // by name, then by position
		files := fstest.MapFS{}
		for i := range hosts {
			files[fmt.Sprintf("n%d.txt", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "root@n%d:~# ibdev2netdev\nmlx5_%d port 1 ==> eth2 (Up)\n", i, i)}
		}
		e, err := intake.FS(t.Context(), files, ".")
		if err != nil {
			t.Fatal(err)
		}
		heat := drawing(t, NewCheck(rules.Run(baseline.New(fabric.Resolve(e), nil), time.Now()), false).page(), "nics").Heat
		if len(heat.Hosts) != hosts || len(heat.Rails) != want {
			t.Errorf("%d hosts are drawn as %d, on the rails %q; want %d rails", hosts, len(heat.Hosts), heat.Rails, want)
		}
		if healthy := cellsIn(heat, page.Clear); healthy != nil {
			t.Errorf("with nothing known but their names, %q are drawn as clear", healthy)
		}
	}
}
