package apply

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rocectl/internal/intent/design"
)

// standIn is an ssh that answers by the first letter of the host's name. The tests under test/lab have a real one.
const standIn = `#!/bin/sh
host=$5 state=planned more= day=2
case $(cat) in *'"write":true'*) state=changed ;; esac
case $host-$state in
d*) echo 'no route to host' >&2; exit 255 ;;
b*) more='"refusals":["busy"],' ;;
f*-changed) state=undone ;;
o*) day=1 ;;
esac
printf 'Welcome\n--- rocectl ---\n{"state":"%s",%s"run":"2026-01-0%sT00:00:00Z","changes":[{"setting":"mtu"}]}' $state "$more" $day
`

func TestFleet(t *testing.T) {
	bin := t.TempDir()
	d, err := design.Parse("fabric.yaml", strings.NewReader("{version: 1, mtu: 9000}"), nil)
	if err == nil {
		err = os.WriteFile(filepath.Join(bin, "ssh"), []byte(standIn), 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	write := Request{Write: true, Force: true}
	for _, c := range []struct {
		hosts   string
		request Request
		skip    bool
		want    string
	}{
		{"a1 down", Request{Force: true}, false, "[planned unreachable]"},
		{"a1 a2 a3 a4", write, false, "[changed changed changed changed]"},
		{"fails a2 a3", write, false, "[undone skipped skipped]"},
		{"a1 fails a3 a4", write, true, "[changed undone changed skipped]"},
		{"a1 busy", write, false, "[skipped refused]"},
		{"down busy a1", write, true, "[unreachable refused changed]"},
		{"older a1", rollback, false, "[unchanged changed]"},
	} {
		outcomes, err := Fleet{Design: d, Batch: 2, SkipUnready: c.skip}.Do(t.Context(), strings.Fields(c.hosts), c.request)
		var states []State
		for _, o := range outcomes {
			states = append(states, o.State)
		}
		if got := fmt.Sprint(states); got != c.want {
			t.Errorf("%s: %s, %v; want %s", c.hosts, got, err, c.want)
		}
	}
}
