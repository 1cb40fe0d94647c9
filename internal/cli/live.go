package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rocectl/internal/design"
	"rocectl/internal/fabric"
	"rocectl/internal/hostlist"
	"rocectl/internal/probe"
	"rocectl/internal/remote"
)

// liveFlags choose the running devices to read.
type liveFlags struct {
	hosts    []string
	job      string
	switches bool
	ssh      remote.SSH
	// probe holds --root, and what collect's own flags say.
	probe   probe.Probe
	devices design.List
}

func (f *liveFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.hosts, "hosts", "w", nil, "read the hosts in `HOSTLIST` over ssh, as su[1-2]-n[01-32]; it may name the design's switches")
	flags.StringVar(&f.job, "job", "", "read the hosts and processes of the Slurm job `ID` over ssh")
	flags.BoolVar(&f.switches, "switches", false, "read all of the design's switches over ssh")
	flags.BoolVar(&f.ssh.Sudo, "sudo", false, "use sudo on the hosts, to read ACS, debugfs and other users' jobs")
	flags.IntVar(&f.ssh.Fanout, "fanout", remote.DefaultFanout, "keep at most `N` ssh connections open")
	flags.DurationVar(&f.ssh.Timeout, "timeout", remote.DefaultTimeout, "how long to wait for each host; one of its devices gets a quarter of that")
	flags.StringVar(&f.probe.Root, "root", "", "read this host's sys and proc under `DIR`")
	flags.TextVar(&f.devices, "devices", design.List(nil), "read only these RDMA devices, netdevs or PCI addresses, a `LIST` such as mlx5_[0-7] (default: the design's rails)")
}

// asked reports whether a flag names live devices.
func (f *liveFlags) asked() bool { return f.overSSH() || f.probe.Root != "" }

func (f *liveFlags) overSSH() bool { return len(f.hosts) > 0 || f.job != "" || f.switches }

// gather reads the devices asked for, or this host. With an interval it samples their counters twice.
func (f *liveFlags) gather(cmd *cobra.Command, d *design.Design, interval time.Duration) (*fabric.Evidence, error) {
	switch {
	case f.overSSH() && f.probe.Root != "":
		return nil, errors.New("--root is for this host; it cannot be used with -w, --job or --switches")
	case f.ssh.Fanout < 1 || f.ssh.Timeout <= 0:
		return nil, errors.New("--fanout and --timeout must be above 0")
	case f.overSSH():
		return f.gatherFleet(cmd, d, interval)
	case f.ssh.Sudo:
		return nil, errors.New("--sudo is for -w and --job; for this host, run rocectl itself under sudo")
	}
	f.probe.Devices, f.probe.Timeout = f.devices, remote.DeviceTimeout(f.ssh.Timeout)
	p := f.probe.Within(d)
	e, err := p.Sample(cmd.Context(), interval)
	if err != nil || len(p.Devices)+len(e.Devices[0].HCAs)+len(e.Devices[0].RDMA) > 0 {
		return e, err
	}
	where := "this machine has no RDMA device"
	if p.Root != "" {
		where = "there is no RDMA device under " + p.Root
	}
	return nil, fmt.Errorf("%s.\nTry `rocectl demo`, read other hosts with -w HOSTLIST or --job ID, or name files of saved output", where)
}

func (f *liveFlags) gatherFleet(cmd *cobra.Command, d *design.Design, interval time.Duration) (*fabric.Evidence, error) {
	names, job, err := f.targets(cmd, d)
	if err != nil {
		return nil, err
	}
	label := "reading " + hostlist.Fold(names)
	if len(label) > 40 {
		label = fmt.Sprintf("reading %d devices", len(names))
	}
	bar := newProgress(cmd, label)
	defer bar.end()
	fleet := remote.Fleet{SSH: f.ssh, Design: d, Devices: f.devices, JobIDs: slices.Concat(job.IDs, f.probe.JobIDs), Interval: interval, Progress: bar.set}
	return fleet.Read(cmd.Context(), names)
}

// targets returns the names that -w, --job and --switches give, once each.
func (f *liveFlags) targets(cmd *cobra.Command, d *design.Design) (names []string, job remote.Job, err error) {
	if len(f.hosts) > 0 {
		if names, err = hostlist.Expand(strings.Join(f.hosts, ",")); err != nil {
			return nil, job, fmt.Errorf("-w: %w", err)
		}
		if len(names) == 0 {
			return nil, job, errors.New("-w names no host")
		}
	}
	if f.job != "" {
		if job, err = remote.FindJob(cmd.Context(), f.job); err != nil {
			return nil, job, err
		}
		names = append(names, job.Hosts...)
	}
	if f.switches {
		if d == nil || len(d.Switches) == 0 {
			return nil, job, errors.New("--switches needs a design that lists switches: give -d FILE")
		}
		for _, group := range d.Switches {
			names = append(names, group.Names...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(host string) bool {
		name := remote.DeviceName(host)
		again := seen[name]
		seen[name] = true
		return again
	}), job, nil
}
