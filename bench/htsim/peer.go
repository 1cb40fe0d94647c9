package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/scenario"
)

// twinResult is the part of the twin's JSON that the comparison needs.
type twinResult struct {
	Stats struct {
		Hops float64 `json:"data_packet_hops"`
	} `json:"stats"`
	Jobs []struct {
		Flows []struct {
			From, To engine.End
			Bytes    int64
		} `json:"flows"`
	} `json:"jobs"`
}

// leafSpine is a scenario's fabric in the terms that htsim takes.
type leafSpine struct {
	hosts          map[string]int // numbered leaf by leaf
	leaves, spines int
	link           engine.Link
	payload        int
}

func readLeafSpine(path string) (*leafSpine, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s, err := scenario.Read(path, file)
	if err != nil {
		return nil, err
	}
	network := s.Experiments[0].Network
	f := &leafSpine{hosts: map[string]int{}, link: network.Links[0]}
	for _, node := range network.Nodes {
		switch {
		case !node.Switch:
			f.hosts[node.Name], f.payload = len(f.hosts), int(node.Ports[0].NIC.MTU)
		case strings.HasPrefix(node.Name, "leaf"):
			f.leaves++
		default:
			f.spines++
		}
	}
	if len(s.Experiments) != 1 || f.leaves == 0 || len(f.hosts) != f.leaves*f.spines {
		return nil, errors.New("it must be one run on a leaf-spine with as many spines as hosts per leaf")
	}
	return f, nil
}

func (f *leafSpine) topology() string {
	tier := func(n, down int) string {
		return fmt.Sprintf("\nTier %d\nDownlink_speed_Gbps %.0f\nDownlink_Latency_ns %d\nSwitch_Latency_ns 0\nRadix_Down %d\n",
			n, f.link.Speed.Gbps(), f.link.Delay/engine.Nanosecond, down)
	}
	return fmt.Sprintf("Nodes %d\nTiers 2\nPodsize %[1]d\n%sRadix_Up %d\n%s", len(f.hosts), tier(0, f.spines), f.spines, tier(1, f.leaves))
}

// runPeer gives htsim the flows that the twin ran, and returns its CPU time.
func (b bench) runPeer(f *leafSpine, twin *twinResult) (float64, error) {
	flows := twin.Jobs[0].Flows
	matrix := fmt.Appendf(nil, "Nodes %d\nConnections %d\n", len(f.hosts), len(flows))
	for i, flow := range flows {
		matrix = fmt.Appendf(matrix, "%d->%d id %d start 0 size %d\n", f.hosts[flow.From.Node], f.hosts[flow.To.Node], i+1, flow.Bytes)
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(b.dir, "fabric.topo"), []byte(f.topology()), 0o600),
		os.WriteFile(filepath.Join(b.dir, "flows.cm"), matrix, 0o600),
	); err != nil {
		return 0, err
	}
	// Its default pause thresholds, a few packets deep, suit it better than deep ones, which slow it down.
	cmd := exec.Command(b.peer, "-topo", "fabric.topo", "-tm", "flows.cm", "-nodes", strconv.Itoa(len(f.hosts)),
		"-strat", "ecmp_host", "-paths", "1", "-mtu", strconv.Itoa(f.payload), "-linkspeed", strconv.Itoa(int(f.link.Speed)), //nolint:misspell // the flag is htsim's
		"-q", "1000", "-end", "50000")
	cmd.Dir = b.dir
	out, seconds, err := timed(cmd)
	if finished := bytes.Count(out, []byte(" finished at ")); err == nil && finished != len(flows) {
		err = fmt.Errorf("htsim finished %d of %d flows", finished, len(flows))
	}
	return seconds, err
}
