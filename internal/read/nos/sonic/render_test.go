package sonic

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/fabric/fabrictest"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
	"rocectl/internal/testkit/testenv"
)

func TestRenderedConfigReadsBack(t *testing.T) {
	nostest.ReadsBack(t, System, nostest.Intents(false, "Ethernet0", "Ethernet4", "Ethernet8", "Ethernet128").Filter(func(in nos.Intent) bool {
		return !in.Lossless || in.RoCE.Priority != 0
	}))
}

func lossless(ports ...string) nos.Intent {
	in := nostest.Plain(ports...)
	in.ECN = fabrictest.Curve(200*roce.KiB, 2*roce.MiB)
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
	nostest.Refuses(t, System, nostest.Plain("Ethernet0"), map[string]func(*nos.Intent){
		"not a port": func(in *nos.Intent) { in.Ports = []string{"PortChannel1"} },
		"priority 0": func(in *nos.Intent) { in.RoCE.Priority = 0 },
		"in bytes":   func(in *nos.Intent) { in.ECN.Min.Unit = fabric.InPercent },
		"adaptive":   func(in *nos.Intent) { in.Adaptive = true },
	})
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
		read(block.FromText("switch.txt", text))
	}
}
