package exporter

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"rocectl/internal/collect/probe"
	"rocectl/internal/collect/probe/probetest"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/rules"
)

const (
	fabricYAML = "version: 1\nprofile: lossless\nmtu: 9000\nhosts:\n  - {names: gpu07, rails: 'mlx5_[0-1]'}\n"
	firstPort  = "sys/class/infiniband/mlx5_0/ports/1"
)

func start(t *testing.T, nics int, interval time.Duration) (*Exporter, *probetest.Host) {
	t.Helper()
	h := probetest.New(t, nics)
	h.Write("fabric.yaml", fabricYAML)
	e, err := New(t.Context(), Config{
		Probe: probe.Probe{Root: h.Root, Timeout: time.Minute}, Interval: interval, Log: slog.New(slog.DiscardHandler),
		Design: func() (*design.Design, error) { return design.Load(filepath.Join(h.Root, "fabric.yaml"), rules.IDs()) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return e, h
}

// expect scrapes, and wants a line to match each pattern, or none if the pattern begins with "!".
func expect(t *testing.T, e *Exporter, patterns ...string) {
	t.Helper()
	var text strings.Builder
	if err := e.Scrape(t.Context(), &text); err != nil {
		t.Fatal(err)
	}
	for _, pattern := range patterns {
		line, absent := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile(`(?m)^rocectl_`+line+`$`).MatchString(text.String()) == absent {
			t.Fatalf("%s does not hold of\n%s", pattern, &text)
		}
	}
}

func TestEveryScrapeReadsCountersAndLinks(t *testing.T) {
	e, h := start(t, 3, time.Hour)
	expect(t, e, `port_speed_bytes_per_second.*mlx5_0/1"} 50000000000`, `!.*mlx5_2/1.*`)
	h.WriteAll(firstPort, "hw_counters/packet_seq_err", "7", "state", "1: DOWN")
	expect(t, e, `sequence_naks_total.*mlx5_0/1.*} 7`, `port_up.*mlx5_0/1"} 0`, `port_up.*mlx5_1/1"} 1`, `!port_speed.*mlx5_0/1.*`)
}

func TestFindingsFollowTheHostAndTheDesign(t *testing.T) {
	e, h := start(t, 2, 0)
	expect(t, e, `findings.*mtu-host.*} 0`, `!findings.*error"} [1-9]`, `design_valid.* 1`, `host_in_design.* 1`,
		`!findings.*qos-trust.*`, `unjudged_places.*qos-trust"} 2`) // a tree has no DCB

	h.Write("sys/class/net/eth1/mtu", "1500")
	expect(t, e, `findings.*mtu-host",severity="error"} 1`, `finding_info.*mtu-host.*mlx5_1/1",waived="false".*`, `netdev_info.*eth1.*mtu="1500".*`)

	h.Write("fabric.yaml", "version: 1\nmut: 1500")
	expect(t, e, `design_valid.* 0`, `findings.*mtu-host",severity="error"} 1`)

	h.Write("fabric.yaml", fabricYAML+"waivers:\n  - {rule: mtu-host, where: gpu07, reason: trial}")
	expect(t, e, `design_valid.* 1`, `findings.*mtu-host",severity="error"} 0`, `finding_info.*mtu-host.*waived="true".*`)

	h.Remove("sys/class/infiniband/mlx5_1")
	expect(t, e, `findings.*device-missing",severity="error"} 1`, `!port_info.*mlx5_1.*`)
}

func TestTrafficIsJudgedBetweenChecks(t *testing.T) {
	e, h := start(t, 2, 0)
	h.WriteAll(firstPort, "hw_counters/packet_seq_err", "5000", "counters/port_xmit_packets", "1000000")
	expect(t, e, `findings.*traffic-loss",severity="error"} 1`)
	h.WriteAll(firstPort, "counters/port_xmit_packets", "2000000")
	expect(t, e, `findings.*traffic-loss",severity="error"} 0`)
}

func TestHungDeviceHidesNoOther(t *testing.T) {
	e, h := start(t, 2, time.Hour)
	e.last.Load().probe.Timeout = time.Second
	pipe := firstPort + "/hw_counters/np_cnp_sent"
	h.Remove(pipe)
	if err := syscall.Mkfifo(filepath.Join(h.Root, pipe), 0o600); err != nil {
		t.Fatal(err)
	}
	defer os.WriteFile(filepath.Join(h.Root, pipe), nil, 0o600) //nolint:errcheck // it only ends the blocked read
	expect(t, e, `read_problem_info.*missing.*mlx5_0 gave no answer.*`, `cnps_sent_total.*mlx5_1/1.*`)
}

func TestServeEndsWithItsContext(t *testing.T) {
	e, _ := start(t, 1, time.Hour)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- e.Serve(ctx, listener, "") }()
	for path, status := range map[string]int{"/metrics": http.StatusOK, "/": http.StatusOK, "/debug/pprof/": http.StatusNotFound} {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != status {
			t.Errorf("%s: %s", path, response.Status)
		}
	}
	stop()
	if err := <-ended; err != nil || !errors.Is(listener.Close(), net.ErrClosed) {
		t.Errorf("Serve returned %v, or left its listener open", err)
	}
}
