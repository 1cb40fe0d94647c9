package exercise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"rocectl/internal/fabric"
	"rocectl/internal/hostlist"
)

// Occupancy is what else runs on the hosts of a test. Each map gives the hosts for one reason.
type Occupancy struct {
	Busy    map[string][]string
	Unknown map[string][]string // why it could not be told
}

// NewOccupancy returns an Occupancy in which no host is busy.
func NewOccupancy() *Occupancy { return &Occupancy{map[string][]string{}, map[string][]string{}} }

// Describe gives a line for each reason, with its hosts folded.
func Describe(reasons map[string][]string) (lines []string) {
	for _, reason := range fabric.SortedNames(reasons) {
		lines = append(lines, hostlist.Fold(reasons[reason])+": "+reason)
	}
	return lines
}

// AskSlurm finds the jobs on the hosts, other than the allocation that this program runs in. Without Slurm it finds none.
func (o *Occupancy) AskSlurm(ctx context.Context, hosts []string) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "squeue", "--all", "--noheader", "--format=%A %u %N")
	// A user's SQUEUE_ variables would hide other people's jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SQUEUE_") })
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		o.Unknown["squeue failed: "+lastWords(output{string(failed.Stderr), failed.ExitCode()})] = hosts
	}
	asked := map[string]string{}
	for _, host := range hosts {
		asked[fabric.ShortName(host)] = host
	}
	for line := range strings.Lines(string(out)) {
		job := strings.Fields(line)
		if len(job) != 3 || job[0] == os.Getenv("SLURM_JOB_ID") {
			continue
		}
		nodes, _ := hostlist.Expand(job[2]) // Slurm wrote it
		for _, node := range nodes {
			if host, found := asked[fabric.ShortName(node)]; found {
				reason := fmt.Sprintf("Slurm job %s of %s", job[0], job[1])
				o.Busy[reason] = append(o.Busy[reason], host)
			}
		}
	}
}

// occupants prints the programs that hold a queue pair or a GPU. The kernel's own queue pairs have no pid,
// and Spectrum-X's congestion control is no job.
const occupants = `PATH=$PATH:/usr/sbin:/sbin
qps=$(rdma resource show qp 2>/dev/null) || echo '@unknown "rdma resource" does not work there'
echo "$qps" | sed -n 's/.* pid [0-9]* comm \([^ ]*\).*/@busy \1 holds RDMA queue pairs/p' | grep -v doca_spcx_cc | sort -u
timeout 20 nvidia-smi --query-compute-apps=pid,process_name --format=csv,noheader 2>/dev/null | sed -n 's/^[0-9][0-9]*, \(.*\)/@busy \1 runs on a GPU/p' | sort -u
`

// AskHosts finds the programs that use RDMA or a GPU on the hosts.
func (o *Occupancy) AskHosts(ctx context.Context, sh Shell, hosts []string) {
	const atOnce = 64
	answers := make([]strings.Builder, len(hosts))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, host := range hosts {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, connectLimit)
			defer cancel()
			if err := sh(ctx, host, occupants, nil, &answers[i]); err != nil {
				fmt.Fprintln(&answers[i], "\n@unknown", err)
			}
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	for i, host := range hosts {
		for line := range strings.Lines(answers[i].String()) {
			switch mark, reason, _ := strings.Cut(strings.TrimSpace(line), " "); mark {
			case "@busy":
				o.Busy[reason] = append(o.Busy[reason], host)
			case "@unknown":
				o.Unknown[reason] = append(o.Unknown[reason], host)
			}
		}
	}
}
