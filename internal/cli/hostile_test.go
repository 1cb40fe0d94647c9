package cli

import (
	"encoding/json"
	"html"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"rocectl/internal/report"
	"rocectl/internal/testkit/fakefleet"
)

// TestNamesStayText gives each report a host, or a title, that is markup or drives a terminal.
func TestNamesStayText(t *testing.T) {
	run := func(t *testing.T, stdin string, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		if code := Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr); code == int(exitFailed) {
			t.Fatalf("%q: %s", args, &stderr)
		}
		if strings.ContainsFunc(stdout.String()+stderr.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%q wrote a control character", args)
		}
		return stdout.String()
	}
	dir := t.TempDir()
	f, err := fakefleet.New(fakefleet.Spec{Units: 1, Hosts: 4, Rails: 1, Load: fakefleet.Heavy, Faults: []fakefleet.Fault{{Kind: fakefleet.PFCOff, Device: "su1-n02"}}})
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Save(dir); err != nil {
		t.Fatal(err)
	}
	var snapshot strings.Builder
	Run(t.Context(), []string{"collect", filepath.Join(dir, fakefleet.EvidenceFolder)}, nil, &snapshot, t.Output())

	for kind, name := range map[string]string{"markup": `"'><script>alert(x)</script>`, "escapes": "n\x1b[jx\u009bj\a\u202ex"} {
		quoted, _ := json.Marshal(name) // a string always encodes
		evidence := strings.ReplaceAll(snapshot.String(), "su1-n02", string(quoted[1:len(quoted)-1]))
		scenario := `{"version": 1, "title": ` + string(quoted) + `, "topology": {"kind": "leaf-spine", "leaves": 2, "hosts": 1, "spines": 1},
			"jobs": [{"kind": "permutation", "bytes": "16KiB"}]}`
		for command, c := range map[string]struct {
			stdin string
			args  []string
		}{
			"check":    {evidence, []string{"check", "-"}},
			"diagnose": {evidence, []string{"diagnose", "-"}},
			"trace":    {evidence, []string{"trace", name, "su1-n01", "-"}},
			"what-if":  {evidence, []string{"sim", "-", "--seeds=1", "--steps=1", "--bytes=16KiB", "--congestion=none", "--ports=all"}},
			"sim":      {scenario, []string{"sim", "-"}},
			"tune":     {scenario, []string{"tune", "-", "--trials=1"}},
		} {
			t.Run(kind+"/"+command, func(t *testing.T) {
				as := func(format string) string { return run(t, c.stdin, append(c.args, "--format", format)...) }
				if text := as("text"); !strings.Contains(text, report.Printable(name)) {
					t.Errorf("the text lacks the name:\n%s", text)
				}
				if !holds(json.NewDecoder(strings.NewReader(as("json"))), name) {
					t.Error("no string in the JSON is the name")
				}
				page := as("html")
				if strings.Count(page, "<script") != 1 || strings.Count(page, "</script") != 1 {
					t.Error("the page has a script besides its own")
				}
				if !strings.Contains(html.UnescapeString(page), report.Printable(name)) {
					t.Error("the page lacks the name")
				}
			})
		}
	}
}

func holds(d *json.Decoder, text string) bool {
	for token, err := d.Token(); err == nil; token, err = d.Token() {
		if token == text {
			return true
		}
	}
	return false
}
