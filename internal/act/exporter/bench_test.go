package exporter

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"rocectl/internal/collect/probe/probetest"
)

// BenchmarkScrape scrapes rocectl and yuuki/rdma_exporter in turn, over HTTP on one 8-NIC tree, and reports the medians.
// A counter changes before each round, and every answer must have its new value. RDMA_EXPORTER is the path of that program.
func BenchmarkScrape(b *testing.B) {
	peer := os.Getenv("RDMA_EXPORTER")
	if peer == "" {
		b.Skip("RDMA_EXPORTER is not set to a build of github.com/yuuki/rdma_exporter")
	}
	own := filepath.Join(b.TempDir(), "rocectl")
	if out, err := exec.Command("go", "build", "-o", own, "rocectl/cmd/rocectl").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	h := probetest.New(b, 8)
	urls := []string{
		// Neither program can ask netlink or ethtool about a tree, so the peer is spared the attempt.
		launch(b, peer, "--sysfs-root", h.Root+"/sys", "--no-collector.ethtool", "--no-collector.optional-counters", "--listen-address"),
		launch(b, own, "serve", "--root", h.Root, "--web.listen-address"),
		launch(b, own, "serve", "--root", h.Root, "--interval", "0", "--web.listen-address"),
	}
	times := make([][]float64, len(urls))
	for round := 0; b.Loop(); round++ {
		value := strconv.Itoa(700_000 + round)
		h.Write(firstPort+"/hw_counters/packet_seq_err", value)
		for turn := range urls {
			i, began := (turn+round)%len(urls), time.Now()
			text, err := get(urls[i])
			times[i] = append(times[i], time.Since(began).Seconds()*1e3)
			if err != nil || !bytes.Contains(text, []byte(value)) {
				b.Fatalf("server %d gave no %s: %v", i, value, err)
			}
		}
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "peer-ms")
	b.ReportMetric(median(1), "rocectl-ms")
	b.ReportMetric(median(1)/median(0), "rocectl/peer")
	b.ReportMetric(median(2), "with-check-ms")
}

// launch starts a server whose last argument takes its address, and returns the URL of its metrics.
func launch(b *testing.B, program string, args ...string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	free.Close()
	cmd := exec.CommandContext(b.Context(), program, append(args, free.Addr().String())...)
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	url := "http://" + free.Addr().String() + "/metrics"
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err := get(url); err == nil {
			return url
		} else if time.Now().After(deadline) {
			b.Fatal(err)
		}
	}
}

func get(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
