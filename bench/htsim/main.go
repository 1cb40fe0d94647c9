// Command htsim times the twin beside the RoCE program of Broadcom/csg-htsim, on the same permutations.
//
//	HTSIM=/path/to/htsim_roce go run ./bench/htsim [-runs N] [SCENARIO...]
//
// Both run as processes, in turn, and are charged all their CPU time, set-up and output included.
// The twin is the rocectl binary, built from this tree, on one core. Run it from the repository's top folder.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"rocectl/internal/base/stat"
)

func main() {
	runs := flag.Int("runs", 5, "runs of each simulator")
	flag.Parse()
	scenarios := flag.Args()
	if len(scenarios) == 0 {
		scenarios = []string{"examples/sim/permutation-128.yaml", "examples/sim/permutation-1024.yaml"}
	}
	if err := run(scenarios, *runs); err != nil {
		fmt.Fprintln(os.Stderr, "htsim:", err)
		os.Exit(2)
	}
}

func run(scenarios []string, runs int) error {
	if os.Getenv("HTSIM") == "" || runs < 1 {
		return errors.New("set HTSIM to the path of htsim_roce, and -runs to 1 or more")
	}
	peer, err := filepath.Abs(os.Getenv("HTSIM"))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "htsim")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := bench{dir: dir, peer: peer, rocectl: filepath.Join(dir, "rocectl")}
	if _, _, err := timed(exec.Command("go", "build", "-o", b.rocectl, "./cmd/rocectl")); err != nil {
		return err
	}
	for _, scenario := range scenarios {
		if err := b.compare(scenario, runs); err != nil {
			return fmt.Errorf("%s: %w", scenario, err)
		}
	}
	return nil
}

type bench struct{ dir, peer, rocectl string }

func (b bench) compare(scenario string, runs int) error {
	fabric, err := readLeafSpine(scenario)
	if err != nil {
		return err
	}
	var ours, theirs []float64
	var hops float64
	for range runs {
		result, seconds, err := b.runTwin(scenario)
		if err != nil {
			return err
		}
		ours, hops = append(ours, seconds), result.Stats.Hops
		if seconds, err = b.runPeer(fabric, result); err != nil {
			return err
		}
		theirs = append(theirs, seconds)
	}
	fmt.Printf("%s: %.0f data-packet hops, medians of %d runs\n", scenario, hops, runs)
	line := func(name string, seconds []float64) {
		fmt.Printf("  %-8s %7.3f CPU s (%.3f to %.3f)  %5.2f million hops per CPU s\n",
			name, stat.Median(seconds), slices.Min(seconds), slices.Max(seconds), hops/stat.Median(seconds)/1e6)
	}
	line("rocectl", ours)
	line("htsim", theirs)
	fmt.Printf("  ratio    %7.1f\n", stat.Median(theirs)/stat.Median(ours))
	return nil
}

func (b bench) runTwin(scenario string) (*twinResult, float64, error) {
	cmd := exec.Command(b.rocectl, "sim", "--format", "json", scenario)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	out, seconds, err := timed(cmd)
	if err != nil {
		return nil, 0, err
	}
	var result twinResult
	return &result, seconds, json.Unmarshal(out, &result)
}

// timed runs a command and returns its output and its user and system time.
func timed(cmd *exec.Cmd) ([]byte, float64, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w: %s", cmd.Path, err, &stderr)
	}
	return out, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}
