package manual

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rocectl/internal/cli"
	"rocectl/internal/testkit/testenv"
)

func TestTheGuidesDesignWorksByItself(t *testing.T) {
	_, rest, _ := strings.Cut(pages(t)[filepath.Join(testenv.Root(t), "docs", "commissioning.md")], "```yaml\n")
	design, _, _ := strings.Cut(rest, "```")
	path := filepath.Join(t.TempDir(), "fabric.yaml")
	if err := os.WriteFile(path, []byte(design), 0o644); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if code := cli.Run(t.Context(), []string{"render", "switch", "su3-l0", "-d", path}, nil, &out, &out); code != 0 {
		t.Errorf("exit %d: %s", code, &out)
	}
}
