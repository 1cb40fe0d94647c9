package main

import (
	"bytes"
	"testing"

	"rocectl/internal/judge/diagnose"
	"rocectl/internal/model/fabric"
)

func TestSeededCases(t *testing.T) {
	outcomes, err := scoreAll(t.Context(), 13, 8)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[int]int{}
	for _, o := range outcomes {
		if counts[len(o.faults)]++; !o.marks[full].right {
			t.Error(o.miss(full))
		}
	}
	if len(counts) != 3 {
		t.Errorf("the cases should have zero, one and two faults, and have %v", counts)
	}
}

// A fact that was injected must look like one that was not.
func TestTheSnapshotHasOneOrigin(t *testing.T) {
	for seed := uint64(1); ; seed++ {
		c, err := runCase(t.Context(), seed)
		if err != nil {
			t.Fatal(err)
		}
		if all, plain := bytes.Count(c.snapshot, []byte(`"origin":`)), bytes.Count(c.snapshot, []byte(`"origin":{"source":"twin"}`)); all == 0 || all != plain {
			t.Fatalf("case %d: %d of %d origins say more than that they are the twin's", seed, all-plain, all)
		}
		if len(c.faults) == 2 {
			return
		}
	}
}

func TestGrading(t *testing.T) {
	port := fabric.Place{Device: "gpu01", Port: "mlx5_0/1"}
	faults := []injection{{kind: &kind{name: "pfc-off", answers: of("pfc-mismatch")}, places: []fabric.Place{port}}}
	right := &diagnose.Cause{Rule: "pfc-mismatch", Where: []fabric.Place{port}}
	for name, c := range map[string]struct {
		causes []*diagnose.Cause
		want   mark
	}{
		"right":         {[]*diagnose.Cause{right}, mark{true, true, true}},
		"no cause":      {nil, mark{}},
		"no place":      {[]*diagnose.Cause{{Rule: "pfc-off"}}, mark{}},
		"other port":    {[]*diagnose.Cause{{Rule: "pfc-off", Where: []fabric.Place{{Device: "gpu01", Port: "mlx5_1/1"}}}}, mark{}},
		"with a victim": {[]*diagnose.Cause{{Rule: "pfc-off", Where: []fabric.Place{port, {Device: "gpu02"}}}}, mark{}},
		"second":        {[]*diagnose.Cause{{Rule: "traffic-loss", Where: []fabric.Place{port}}, right}, mark{placed: true, allSeen: true}},
	} {
		if got := grade(faults, c.causes); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
	if grade(nil, []*diagnose.Cause{right}).right || !grade(nil, nil).right {
		t.Error("a healthy fabric is right with no cause, and wrong with a sure one")
	}
}

func TestCasesThatNeedMoreThanOneRule(t *testing.T) {
	for name, c := range map[string]struct {
		seed  uint64
		view  view
		fault string
	}{
		"bursts on a fabric that is lossy by design": {51, full, ""},
		"bursts on one whose settings say so":        {91, full, ""},
		"gaps with nothing sent again":               {181, countersOnly, ""},
		"a few damaged frames among few":             {184, full, "link-errors"},
		"a missing NIC and its dark switch port":     {195, full, "device-missing"},
		"oversize frames and no settings":            {172, countersOnly, "mtu-path"},
	} {
		o, err := score(t.Context(), c.seed)
		if err != nil {
			t.Fatal(err)
		}
		drawn := ""
		for _, f := range o.faults {
			drawn += f.name
		}
		if drawn != c.fault || !o.marks[c.view].right {
			t.Errorf("%s: %s", name, o.miss(c.view))
		}
	}
}
