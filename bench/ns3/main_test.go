package main

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"rocectl/internal/testkit/testenv"
)

func TestAgreesWithNS3(t *testing.T) {
	file, err := readReference(testenv.Shared(t, "reference", "ns3.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range file.Scenarios {
		got, err := replay(s, file.Profiles)
		if err != nil {
			t.Fatal(err)
		}
		times := 0.02
		if s.Profile != "" {
			times = 0.10
		}
		tolerance := map[string]float64{"fct_mean": times, "fct_max": times, "peak_queue": 0.2, "victim": 0.2, "pauses": 0.5}
		ds := differences(got, s)
		for _, d := range ds {
			if math.Abs(d.share) > tolerance[d.figure] {
				t.Errorf("%s: %s is off by %.1f%%", s.Name, d.figure, 100*d.share)
			}
		}
		if len(ds) == 0 {
			t.Errorf("%s: nothing was compared", s.Name)
		}
	}
}

func TestScenarioWithoutRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "one.json")
	const text = `{"scenarios": [{"name": "one", "topology": "star", "host_link_gbps": 8, "senders": 1, "flow_bytes": 1904,
		"link_delay_ns": 500, "payload_bytes": 952, "wire_bytes": 1000, "buffer_bytes": 1000000, "pfc_alpha": 1}]}`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := run([]string{path}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	var got []figures
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	// A byte takes 1 ns: three packet times, two ACK times and four delays.
	if len(got) != 1 || math.Abs(*got[0].FCTMax-5.12) > 1e-9 || got[0].VictimGoodput != nil {
		t.Errorf("got %s", &out)
	}
}
