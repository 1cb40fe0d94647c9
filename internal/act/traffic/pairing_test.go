package traffic

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"rocectl/internal/model/fabric"
)

func TestRoundsCoverEveryNICAcrossTheSpines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		units := rapid.SliceOfN(rapid.IntRange(0, 4), 2, 40).Draw(t, "the unit of each host")
		rails := rapid.IntRange(1, 3).Draw(t, "rails")
		var nics []*NIC
		distinct := map[int]bool{}
		for host, unit := range units {
			distinct[unit] = true
			for rail := range rails {
				nics = append(nics, &NIC{Host: fmt.Sprint("n", host), Port: new(fabric.Port), Rail: rail, Leaf: fmt.Sprint("leaf", unit, "-", rail)})
			}
		}
		rounds, alone := planRounds(nics)
		sends, receives := map[*NIC]bool{}, map[*NIC]bool{}
		for _, round := range rounds {
			busy := map[string]bool{}
			for _, p := range round {
				if p.From.Rail != p.To.Rail || p.From == p.To || busy[p.From.Host] || busy[p.To.Host] || p.CrossesSpines() != (len(distinct) > 1) {
					t.Fatalf("%v (%s to %s) in %v", p, p.From.Leaf, p.To.Leaf, round)
				}
				busy[p.From.Host], busy[p.To.Host], sends[p.From], receives[p.To] = true, true, true, true
			}
		}
		if len(alone) > 0 || len(sends) != len(nics) || len(receives) != len(nics) {
			t.Fatalf("of %d NICs, %d send and %d receive", len(nics), len(sends), len(receives))
		}
	})
}

func TestEvenFleetTakesTwoRoundsARail(t *testing.T) {
	var nics []*NIC
	for host := range 64 {
		nics = append(nics, &NIC{Host: fmt.Sprint("n", host)})
	}
	lone := &NIC{Host: "n0", Rail: 1}
	rounds, alone := planRounds(append(nics, lone))
	if len(rounds) != 2 || len(rounds[0]) != 32 || rounds[0][0].To.Host != "n32" || len(alone) != 1 || alone[0] != lone {
		t.Errorf("%d rounds, %d alone", len(rounds), len(alone))
	}
}
