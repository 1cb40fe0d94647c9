package rules_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"rocectl/internal/judge/diagnose"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/fabrictest"
	"rocectl/internal/report"
)

// forget makes each fact beneath v unknown with some chance, and drops samples of counters likewise.
func forget(v reflect.Value, chance float64, random *rand.Rand) {
	name := v.Type().Name()
	switch {
	case strings.HasPrefix(name, "Fact[") || strings.HasPrefix(name, "Facts[") || strings.HasPrefix(name, "List["):
		if random.Float64() < chance {
			v.SetZero()
		}
	case v.Kind() == reflect.Pointer:
		forget(v.Elem(), chance, random)
	case v.Kind() == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			forget(v.MapIndex(key), chance, random)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				forget(value, chance, random)
			}
		}
	}
}

func thin(f *fabrictest.Fabric, random *rand.Rand) {
	chance := random.Float64()
	f.Devices = slices.DeleteFunc(f.Devices, func(*fabric.Device) bool { return random.Float64() < chance/2 })
	for _, d := range f.Devices {
		forget(reflect.ValueOf(d), chance, random)
	}
}

func TestMissingEvidenceIsNoFault(t *testing.T) {
	for seed := range uint64(300) {
		f := fabrictest.New()
		thin(f, rand.New(rand.NewPCG(seed, 0)))
		d := diagnose.Run(judge(t, f, []string{"", wholeDesign}[seed%2]))
		for _, finding := range d.Findings {
			if finding.Severity == rules.Error {
				t.Errorf("seed %d: %s at %v: %s", seed, finding.Rule, finding.Where, finding.Message)
			}
		}
		for _, c := range d.Causes {
			t.Errorf("seed %d: cause %s: %v", seed, c.Rule, c.Because)
		}
	}
}

// Whatever faults meet, and whatever is missing, each error is part of a cause, and the answer can be written.
func TestEveryErrorIsAccountedFor(t *testing.T) {
	fixtures := slices.DeleteFunc(slices.Concat(hostFixtures, qosFixtures, jobFixtures, trafficFixtures), func(c fixture) bool { return c.want == "" })
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		f, first := fabrictest.New(), fixtures[random.IntN(len(fixtures))]
		trafficFixtures[random.IntN(len(trafficFixtures))].change(f)
		if first.change(f); seed%2 == 0 {
			thin(f, random)
		}
		d := diagnose.Run(judge(t, f, first.design))
		var placed []*rules.Hit
		for _, c := range d.Causes {
			if placed = slices.Concat(placed, c.Faults, c.Effects, c.Victims); len(c.Because) == 0 || strings.Contains(fmt.Sprint(c.Because, c.Fix, c.Next), "%!") {
				t.Errorf("seed %d: %+v", seed, c)
			}
		}
		for _, finding := range d.Findings {
			if finding.Severity == rules.Error && !slices.Contains(placed, finding.Hits[0]) {
				t.Errorf("seed %d: no cause has %s: %s", seed, finding.Rule, finding.Message)
			}
		}
		if err := report.Write(io.Discard, report.Text, report.NewDiagnosis(d, true)); err != nil {
			t.Fatal(err)
		}
	}
}
