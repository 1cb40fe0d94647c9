package sonic

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rocectl/internal/nos"
	"rocectl/internal/nos/nostest"
	"rocectl/internal/source"
	"rocectl/internal/testenv"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	nostest.ReadsBack(t, System, nostest.Intents("Ethernet0", "Ethernet4", "Ethernet8", "Ethernet128").Filter(func(in nos.Intent) bool {
		return !in.Lossless || in.RoCE.Priority != 0
	}))
}

func lossless(ports ...string) nos.Intent {
	in := nostest.Intents("Ethernet0").Example(1)
	in.Ports, in.Lossless, in.RoCE, in.CNP = ports, true, nos.Class{DSCP: 26, Priority: 3}, nos.Class{DSCP: 48, Priority: 6}
	return in
}

// staged runs the rendered text in a shell, and returns the file that it writes.
func staged(t *testing.T, in nos.Intent) document {
	t.Helper()
	text, err := render(in)
	if err != nil {
		t.Fatal(err)
	}
	shell := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-c", text)
	shell.Dir = t.TempDir()
	if out, err := shell.CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("%v: %s", err, out)
	}
	data, err := os.ReadFile(filepath.Join(shell.Dir, "rocectl.json"))
	if err != nil {
		t.Fatal(err)
	}
	var d document
	if err := json.Unmarshal(data, &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestRenderedFieldsAreThoseOfRealConfigsAndRepairOne(t *testing.T) {
	type tables map[string]map[string]map[string]any
	known := map[string]bool{}
	var device tables
	for _, file := range []string{"03-qos-sn4600c.json", "01-config-db-s6000.json"} {
		device = nil
		if err := json.Unmarshal([]byte(nostest.Corpus(t, System, file)), &device); err != nil {
			t.Fatal(err)
		}
		for table, entries := range device {
			for _, e := range entries {
				for field := range e {
					known[table+" "+field] = true
				}
			}
		}
	}
	in := lossless("Ethernet0", "Ethernet4")
	for table, entries := range staged(t, in) {
		for key, e := range entries {
			if device[table][key] == nil {
				device[table][key] = map[string]any{}
			}
			for field, value := range e {
				if device[table][key][field] = value; !known[table+" "+field] {
					t.Errorf("no real config has %s in %s", field, table)
				}
			}
		}
	}
	merged, _ := json.Marshal(device)
	s := nostest.Read(t, System, "", string(merged))
	for _, port := range in.Ports {
		equal(t, s.Treats(port, 26), "priority 3 queue 3 lossless true ecn "+in.ECN.String(), qos(s, port).Watchdog.Value, true,
			s.Treats(port, 48), "priority 6 queue 6 lossless false ecn unset strict")
	}
	equal(t, s.Treats("Ethernet8", 26), "priority 1 queue 1 lossless false ecn unset")
}

func TestRenderRefuses(t *testing.T) {
	for reason, spoil := range map[string]func(*nos.Intent){
		"not a switch's name": func(in *nos.Intent) { in.Switch = "leaf\nreboot" },
		"not a physical port": func(in *nos.Intent) { in.Ports = []string{"PortChannel1"} },
		"no port":             func(in *nos.Intent) { in.Ports = nil },
		"outside":             func(in *nos.Intent) { in.MTU = 9217 },
		"of their own":        func(in *nos.Intent) { in.CNP.Priority = in.RoCE.Priority },
		"priority 0":          func(in *nos.Intent) { in.RoCE.Priority = 0 },
		"in bytes":            func(in *nos.Intent) { in.ECN.Min.Unit = "%" },
		"adaptive":            func(in *nos.Intent) { in.Adaptive = true },
	} {
		in := lossless("Ethernet0")
		spoil(&in)
		if _, err := render(in); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want an error that says %q", err, reason)
		}
	}
}

func BenchmarkRead64Ports(b *testing.B) {
	var ports []string
	for i := range 64 {
		ports = append(ports, fmt.Sprint("Ethernet", i*8))
	}
	text, err := render(lossless(ports...))
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		read(source.FromText("switch.txt", text))
	}
}
