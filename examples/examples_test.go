package examples

import (
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/testkit/fakefleet"
)

func contents(t *testing.T, fsys fs.FS) map[string]string {
	t.Helper()
	names, err := fs.Glob(fsys, "*")
	if err != nil || len(names) == 0 {
		t.Fatalf("no files: %v", err)
	}
	all := map[string]string{}
	for _, name := range names {
		data, err := fs.ReadFile(fsys, name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = string(data)
	}
	return all
}

func TestReimagedNodeIsCurrent(t *testing.T) {
	f, err := fakefleet.New(fakefleet.ReimagedNode)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(contents(t, f.Evidence()), contents(t, ReimagedNode)); diff != "" {
		t.Errorf("run go generate ./examples (-generated +committed):\n%.2000s", diff)
	}
}
