package render

import (
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"rocectl/internal/testkit/testenv"
)

func TestSystemdAcceptsUnit(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), unitName)
	if err := os.WriteFile(path, []byte(Unit), 0o644); err != nil {
		t.Fatal(err)
	}
	// An unknown key is only a warning, so any mention of the unit fails the test.
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, "systemd-analyze"), "verify", "--man=no", path).CombinedOutput()
	if err != nil || strings.Contains(string(output), unitName) {
		t.Errorf("%v: %s", err, output)
	}
}

func TestMachineConfigHoldsScriptAndUnit(t *testing.T) {
	const script = "#!/bin/sh\necho 'a: b' # c\n"
	text, err := MachineConfig(script, "100")
	if err != nil {
		t.Fatal(err)
	}
	field := func(query string) (value string) {
		path, err := yaml.PathString(query)
		if err == nil {
			err = path.Read(strings.NewReader(text), &value)
		}
		if err != nil {
			t.Fatalf("%s: %v in\n%s", query, err, text)
		}
		return value
	}
	_, encoded, _ := strings.Cut(field("$.spec.config.storage.files[0].contents.source"), ";base64,")
	if got, err := base64.StdEncoding.DecodeString(encoded); err != nil || string(got) != script {
		t.Errorf("the script is %q: %v", got, err)
	}
	unit := strings.TrimSpace(field("$.spec.config.systemd.units[0].contents"))
	if !strings.HasPrefix(unit, "[Unit]") || !strings.HasSuffix(Unit, unit+"\n") || !strings.Contains(unit, field("$.spec.config.storage.files[0].path")) {
		t.Errorf("the unit is\n%s", unit)
	}
	if _, err := MachineConfig(script, "worker\nkind: Secret"); err == nil {
		t.Error("took a role of two lines")
	}
}
