package hostlist

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var expansions = []struct{ pattern, names string }{
	{"gpu07", "gpu07"},
	{"n[08-11]", "n08 n09 n10 n11"},
	{"n[9-10,3]", "n9 n10 n3"},
	{"n[098-101]", "n098 n099 n100 n101"},
	{"su[1-2]-n[01-02]", "su1-n01 su1-n02 su2-n01 su2-n02"},
	{"a[1,3],b c[2-3]", "a1 a3 b c2 c3"},
	{"n[1-2].example.org", "n1.example.org n2.example.org"},
	{"10.0.[1-2].7", "10.0.1.7 10.0.2.7"},
	{"Ethernet[0-16/8]", "Ethernet0 Ethernet8 Ethernet16"},
	{" n[1, 2],\n n1,", "n1 n2"},
}

func TestExpand(t *testing.T) {
	for _, c := range expansions {
		if got, err := Expand(c.pattern); err != nil || !slices.Equal(got, strings.Fields(c.names)) {
			t.Errorf("Expand(%q) = %q, %v; want %s", c.pattern, got, err, c.names)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	for pattern, why := range map[string]string{
		", ,": "empty", "n[1-2": "brackets", "n1]": "brackets", "n[]": "not a number", "n[a-c]": "not a number",
		"n[[1]]": "not a number", "n[1-]": "not a number", "n[1-4/0]": "not a number", "n[5-2]": "backwards",
		"n[1-99999999999999999999]": "not a number", strings.Repeat("n[1]", 200): "longer than",
	} {
		if _, err := Expand(pattern); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("Expand(%.30q) = %v, want %q", pattern, err, why)
		}
	}
	for _, pattern := range []string{"n[0-999999999999999999]", strings.Repeat("n[0-9]", 70), "a[1-100000],b[1-100000]"} {
		if _, err := Expand(pattern); !errors.Is(err, ErrTooMany) {
			t.Errorf("Expand(%.30q) = %v, want ErrTooMany", pattern, err)
		}
	}
}

func TestFold(t *testing.T) {
	for _, want := range []string{
		"gpu07", "su[3-4]-n[01-32]", "mlx5_[0-7]", "swp[1-64]", "n[1-3,7,09-11]", "leaf,n[1-2],n[1-2]-ib",
		"su[1-2,4]-n[01-32],su3-n[01-16,18-32]", "Ethernet[1-4]/1", "mlx5_[0-1]/1,mlx5_bond_0/1",
	} {
		names, err := Expand(want)
		if err != nil {
			t.Fatal(err)
		}
		slices.Reverse(names)
		if got := Fold(append(names, names[0])); got != want {
			t.Errorf("Fold gave %s, want %s", got, want)
		}
	}
}

func expandsBack(t interface{ Fatalf(string, ...any) }, names []string) {
	got, err := Expand(Fold(names))
	slices.Sort(got)
	if want := slices.Compact(slices.Sorted(slices.Values(names))); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q folds to %s, which expands to %q, %v", want, Fold(names), got, err)
	}
}

func TestFoldExpandsToTheSameSet(t *testing.T) {
	name := rapid.StringMatching(`(n|su[0-2]-n|[019]{1,2}\.)[0189]{0,3}(-ib[01])?`)
	rapid.Check(t, func(t *rapid.T) { expandsBack(t, rapid.SliceOfN(name, 1, 60).Draw(t, "names")) })
}

func FuzzExpand(f *testing.F) {
	for _, c := range expansions {
		f.Add(c.pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if names, err := Expand(pattern); err == nil && len(names) < 1000 && !strings.ContainsAny(pattern, "\x00\x01") {
			expandsBack(t, names)
		}
	})
}

func BenchmarkFold(b *testing.B) {
	names, err := Expand("su[1-625]-n[01-32]")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		Fold(names)
	}
}
