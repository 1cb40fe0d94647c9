// Package pcap measures `rocectl pcap` against tshark on one capture of a million packets:
//
//	go test ./bench/pcap -run '^$' -bench . -benchtime 1x
package pcap

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"rocectl/internal/model/roce"
	"rocectl/internal/read/pcap"
	"rocectl/internal/testkit/testenv"
)

const (
	packets  = 1_000_000
	minRatio = 20
	maxMiB   = 100
)

// counts is what both programs must agree on.
type counts struct {
	Packets   int `json:"packets"`
	CE        int `json:"ce"`
	NAKs      int `json:"naks"`
	CNPs      int `json:"cnps"`
	PFCFrames int `json:"pfc_frames"`
}

// fields are those that rocectl reads. count relies on the order of the first four.
var fields = strings.Fields(`ip.dsfield.ecn infiniband.bth.opcode infiniband.aeth.syndrome macc.cbfc.pause_time.c3
	frame.time_epoch eth.src ip.src ip.dst ip.len ip.dsfield.dscp infiniband.bth.destqp infiniband.bth.psn`)

func BenchmarkAgainstTshark(b *testing.B) {
	tshark, binary := testenv.Program(b, "tshark"), filepath.Join(b.TempDir(), "rocectl")
	if out, err := exec.Command("go", "build", "-o", binary, "rocectl/cmd/rocectl").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, c := range []struct {
		name           string
		snapLen, flows int
	}{{"headers", 128, 256}, {"whole-packets", 0, 256}, {"most-flows", 128, pcap.MaxFlows / 2}} {
		b.Run(c.name, func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "million.pcap")
			write(b, file, c.snapLen, c.flows)
			args := []string{"-n", "-r", file, "-T", "fields"}
			for _, field := range fields {
				args = append(args, "-e", field)
			}
			for b.Loop() {
				var ours, theirs counts
				cpu, mib := measure(b, exec.Command(binary, "pcap", "--format", "json", file), func(r io.Reader) error { return json.NewDecoder(r).Decode(&ours) })
				theirCPU, theirMiB := measure(b, exec.Command(tshark, args...), theirs.count)
				ratio := theirCPU.Seconds() / cpu.Seconds()
				for unit, n := range map[string]float64{"cpu-s": cpu.Seconds(), "MiB": mib, "tshark-cpu-s": theirCPU.Seconds(), "tshark-MiB": theirMiB, "times-faster": ratio} {
					b.ReportMetric(n, unit)
				}
				if ours != theirs || ours.Packets != packets || ratio < minRatio || mib >= maxMiB {
					b.Errorf("counted %+v against tshark's %+v, %.0f times as fast, in %.0f MiB", ours, theirs, ratio, mib)
				}
			}
		})
	}
}

// measure returns a program's CPU time, user and system, and its peak resident memory.
func measure(b *testing.B, cmd *exec.Cmd, consume func(io.Reader) error) (time.Duration, float64) {
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	err = consume(out)
	_, _ = io.Copy(io.Discard, out)
	if waited := cmd.Wait(); err != nil || waited != nil && cmd.ProcessState.ExitCode() != 1 { // 1: it found the loss
		b.Fatal(errors.Join(err, waited))
	}
	mib := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		mib /= 1024
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), mib
}

func (c *counts) count(r io.Reader) error {
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		c.Packets++
		switch f := bytes.Split(lines.Bytes(), []byte("\t")); {
		case string(f[0]) == "3":
			c.CE++
		case string(f[1]) == "129":
			c.CNPs++
		case string(f[2]) == "96":
			c.NAKs++
		case len(f[3]) > 0:
			c.PFCFrames++
		}
	}
	return lines.Err()
}

// write interleaves the connections packet by packet, with marks, CNPs, loss and pauses.
func write(b *testing.B, path string, snapLen, flows int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	host := func(n int) pcap.Endpoint {
		return pcap.Endpoint{MAC: pcap.MAC{2, 0, 0, 0, 0, byte(n)}, Addr: netip.AddrFrom4([4]byte{192, 0, 2, byte(n)})}
	}
	w, random, next := pcap.NewWriter(file, snapLen), rand.New(rand.NewPCG(1, 2)), make([]uint32, flows)
	for i := range packets {
		at, flow := time.Unix(1_700_000_000, int64(i)*100), random.IntN(flows)
		data := pcap.Packet{
			Src: host(2 + flow%32), Dst: host(1), ToS: 106, ID: uint16(i), SrcPort: uint16(0xc000 + flow),
			Opcode: pcap.WriteMiddle, QP: uint32(100 + flow), PSN: next[flow], Payload: 1024,
		}
		back := data
		back.Src, back.Dst, back.Opcode, back.Syndrome, back.Payload = data.Dst, data.Src, pcap.Acknowledge, pcap.ACK, 0
		switch chance := random.IntN(1000); {
		case chance < 2:
			w.PFC(at, host(1).MAC, roce.SetOf(3), 1000)
		case chance < 4:
			back.Syndrome, next[flow] = pcap.SequenceNAK, next[flow]-1
			w.Packet(at, back)
		case chance < 20:
			back.Opcode, back.ToS, back.PSN = pcap.CNP, roce.DSCP(48).ToS(), 0
			w.Packet(at, back)
		case chance < 120:
			w.Packet(at, back)
		default:
			if chance < 150 {
				data.ToS |= pcap.CE
			}
			w.Packet(at, data)
			next[flow]++
		}
	}
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}
