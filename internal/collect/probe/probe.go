// Package probe reads this host's RDMA devices from its kernel: sysfs, procfs, netlink and ethtool.
// It needs no vendor tool and changes nothing. Without root it reads what it can, and names the rest.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/read/kernelfs"
	"rocectl/internal/read/quote"
)

// Parts is a set of things to read.
type Parts uint8

// The parts.
const (
	// Settings are links, GIDs, QoS, congestion control, PCIe, sysctls and nccl.conf. They start no program.
	Settings Parts = 1 << iota
	Counters
	// Jobs are the NCCL variables and memlock limits of running processes.
	Jobs
	// Neighbors come from lldpctl, and GPUs from nvidia-smi, where those are installed.
	Neighbors
	GPUs
	// Users tells whether a device is in use. It asks the firmware about each queue pair, so Usual leaves it out.
	Users
	// LinkState is the state and rate of each RDMA port, which Settings include.
	LinkState

	Usual = Settings | Counters | Jobs | Neighbors | GPUs
)

// DefaultTimeout is how long a device or tool may take.
const DefaultTimeout = 10 * time.Second

// Probe says what to read. The zero value reads the Usual parts of this host.
type Probe struct {
	// Root holds sys, proc and etc. Netlink, ethtool and tools are asked only if its sysfs is the one that this process has.
	Root  string
	Parts Parts
	// Devices are RDMA devices, netdevs or PCI addresses. If there are any, other devices are listed but not read.
	Devices []string
	// JobIDs limits Jobs to these Slurm jobs. Without it, any process counts that has an NCCL variable and uses verbs.
	JobIDs  []string
	Timeout time.Duration
}

// Hostname returns the name under which Read files this host.
func (p Probe) Hostname() string {
	for _, file := range []string{hostnameFile, "/etc/hostname"} {
		if name, err := readText(p.Root + file); err == nil && name != "" {
			return name
		}
	}
	if root, err := filepath.Abs(p.Root); err == nil && p.Root != "" && root != "/" {
		return filepath.Base(root)
	}
	return "localhost"
}

// Within limits the probe to the rails that a design, which may be nil, gives this host.
func (p Probe) Within(d *design.Design) Probe {
	if expect := d.Host(p.Hostname()); expect != nil && len(p.Devices) == 0 {
		p.Devices = expect.Rails
	}
	return p
}

// Read returns one observation of the host, which has no HCAs if the host has none. Devices are read at
// once: one that fails or hangs costs only its own facts, and leaves a problem. Read may be called concurrently.
func (p Probe) Read(ctx context.Context) (*fabric.Evidence, error) {
	if _, err := os.Stat(p.Root + "/sys"); err != nil && p.Root != "" {
		return nil, fmt.Errorf("%s is not a host's root: it has no sys folder", p.Root)
	}
	p.Parts = cmp.Or(p.Parts, Usual)
	r := &run{Probe: p, host: p.Hostname(), own: p.OwnKernel()}
	at := fabric.Moment{Time: time.Now().UTC()}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(p.Timeout, DefaultTimeout))
	defer cancel()

	r.start(limited, "the system", (*task).system)
	hcas := listFolder(p.Root + rdmaClass)
	for _, hca := range hcas {
		r.start(limited, hca, func(t *task) { t.hca(hca) })
	}
	r.start(limited, "the process table", (*task).processes)
	if r.own && p.Parts&Neighbors != 0 {
		r.start(limited, "lldpctl", (*task).neighbors)
	}
	if r.own && p.Parts&GPUs != 0 {
		r.start(limited, "nvidia-smi", (*task).gpus)
	}

	d := &fabric.Device{Name: r.host, Kind: fabric.Host, At: at}
	s := &sheet{Evidence: &fabric.Evidence{Devices: []*fabric.Device{d}}, device: d, files: kernelfs.New(d, at)}
	for _, t := range r.tasks {
		t.finish(s)
	}
	s.files.Close()
	quote.Guard(s.Evidence)
	return s.Evidence, ctx.Err()
}

// Sample is Read, followed after interval by a second sample of the counters. With no interval it is Read.
func (p Probe) Sample(ctx context.Context, interval time.Duration) (*fabric.Evidence, error) {
	e, err := p.Read(ctx)
	if err != nil || interval == 0 || len(e.Devices[0].RDMA) == 0 {
		return e, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(interval):
	}
	p.Parts = Counters
	later, err := p.Read(ctx)
	if err != nil {
		return nil, err
	}
	later.Problems = slices.DeleteFunc(later.Problems, func(again *fabric.Problem) bool { return hasProblem(e, again) })
	e.Add(later)
	return e, nil
}

func hasProblem(e *fabric.Evidence, p *fabric.Problem) bool {
	return slices.ContainsFunc(e.Problems, func(known *fabric.Problem) bool { return known.Message == p.Message })
}

// OwnKernel reports whether Root's netdevs are those that this process can ask about.
// Each network namespace has a sysfs of its own, so a tree on disk and another namespace's both fail.
func (p Probe) OwnKernel() bool {
	theirs, errTheirs := os.Stat(p.Root + netClass)
	ours, errOurs := os.Stat(netClass)
	return errTheirs == nil && errOurs == nil && os.SameFile(theirs, ours)
}

// run is one reading of the host.
type run struct {
	Probe
	host    string
	own     bool
	tasks   []*task
	claimed sync.Map
}

// claim reports whether the caller is the first to want something that devices share, such as a bridge.
func (r *run) claim(key string) bool {
	_, taken := r.claimed.LoadOrStore(key, true)
	return !taken
}
