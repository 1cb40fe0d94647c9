package nos_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
	"rocectl/internal/testkit/testenv"
)

// credential matches a password hash, or a Junos key, in a config.
var credential = regexp.MustCompile(`\$[15689]\$[\w./$-]{8,}`)

// TestFurtherConfigs reads a folder that has a folder of real configs for each system.
// It is optional: $ROCECTL_SWITCH_CONFIGS, or else switch-extra beside the public samples.
func TestFurtherConfigs(t *testing.T) {
	dir := os.Getenv("ROCECTL_SWITCH_CONFIGS")
	if dir == "" {
		dir = testenv.Shared(t, "corpus", "switch-extra")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*")) // a bad pattern finds none
	if len(files) == 0 {
		t.Skipf("no configs in %s", dir)
	}
	for _, file := range files {
		system := filepath.Base(filepath.Dir(file))
		t.Run(system+"/"+filepath.Base(file), func(t *testing.T) {
			evidence, err := intake.Paths(t.Context(), []string{file}, nil)
			if err != nil {
				t.Fatal(err)
			}
			s := fabric.Resolve(evidence)
			if len(s.Devices) != 1 || s.Devices[0].OS.Value != system {
				t.Fatalf("read as %d devices, the first with system %q", len(s.Devices), s.Devices[0].OS.Value)
			}
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			kept, err := json.Marshal([]any{s.Devices, s.Problems})
			if err != nil {
				t.Fatal(err)
			}
			if credential.Match(kept) {
				t.Errorf("one of its %d credentials was kept", len(credential.FindAll(text, -1)))
			}
		})
	}
}
