package sonic_test

import (
	"os"
	"path/filepath"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/intake"
	"rocectl/internal/read/nos/sonic"
	"rocectl/internal/testkit/nostest"
)

// The rendered text is a shell script with comments, which must not be taken for prompts.
func TestRenderedFileIsReadAsOneSwitch(t *testing.T) {
	text, err := sonic.System.Render(nostest.Plain("Ethernet0"))
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "leaf1.sh")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	evidence, err := intake.Paths(t.Context(), []string{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := fabric.Resolve(evidence)
	if len(s.Devices) != 1 || s.Devices[0].Port("Ethernet0") == nil {
		t.Fatalf("%d devices, with problems %v", len(s.Devices), s.Problems)
	}
	nostest.Equal(t, s.Devices[0].OS.Value, "sonic", s.Devices[0].Port("Ethernet0").Wire.QoS.PFC.Value, "3", len(s.Problems), 0)
}
