package fabric

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// testdata/v1.jsonl is frozen: every release must read all of it.
func TestVersion1LosesNothing(t *testing.T) {
	frozen, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	e, err := ReadSnapshot("v1.jsonl", bytes.NewReader(frozen))
	if err != nil {
		t.Fatal(err)
	}
	var again bytes.Buffer
	if err := e.Write(&again); err != nil {
		t.Fatal(err)
	}
	documents := func(file []byte) (all []any) {
		for text := range bytes.Lines(file) {
			all = append(all, nil)
			if err := json.Unmarshal(text, &all[len(all)-1]); err != nil {
				t.Fatal(err)
			}
		}
		return all
	}
	if diff := cmp.Diff(documents(frozen), documents(again.Bytes())); diff != "" {
		t.Error(diff)
	}
	p := Resolve(e).Port(Place{Device: "gpu07", Port: "eth0"})
	if p.Payload().Value != 1024 || p.Wire.QoS.Trust.Value != TrustDSCP || p.RDMA.TrafficClass.Status != Unset || p.Neighbor().Value.String() != "leaf01:swp1" {
		t.Errorf("%s has MTU %v, trust %v, class %v and neighbour %v", p, p.Payload(), p.Wire.QoS.Trust, p.RDMA.TrafficClass, p.Neighbor())
	}
}

func TestEveryCutOfASnapshotIsNoticed(t *testing.T) {
	frozen, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for end := 1; end < len(frozen)-1; end++ {
		if frozen[end] != '\n' && frozen[end-1] != '\n' && end%97 != 0 {
			continue
		}
		e, err := ReadSnapshot("cut", bytes.NewReader(frozen[:end]))
		if err != nil || len(e.Problems) == 0 || e.Problems[len(e.Problems)-1].Kind != Missing {
			t.Fatalf("cut at byte %d: %v, %v", end, e, err)
		}
	}
}

func FuzzReadSnapshot(f *testing.F) {
	frozen, err := os.ReadFile("testdata/v1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(frozen)
	f.Fuzz(func(_ *testing.T, file []byte) {
		if e, err := ReadSnapshot("fuzz", bytes.NewReader(file)); err == nil {
			Resolve(e)
		}
	})
}
