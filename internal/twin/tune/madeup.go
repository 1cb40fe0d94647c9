package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/workload"
)

// Bounds on a made-up workload, which keep it congested and about as costly as the user's own.
const (
	maxMadeUpHosts = 32
	leastPerNIC    = 4 * roce.MiB
	mostPerNIC     = 64 * roce.MiB
)

func hasKind(workloads []twin.Experiment, kind workload.Kind) bool {
	return slices.ContainsFunc(workloads, func(e twin.Experiment) bool {
		return slices.ContainsFunc(e.Jobs, func(j workload.Job) bool { return j.Kind == kind })
	})
}

// guards returns an incast, unless the workloads have one. Without it, the search learns to all but
// switch congestion control off, which is fast until many hosts write to one.
func guards(workloads []twin.Experiment) ([]twin.Experiment, error) {
	if hasKind(workloads, workload.Incast) {
		return nil, nil
	}
	e, err := madeUp(workloads[0], workload.Incast, 1, maxMadeUpHosts)
	return []twin.Experiment{e}, err
}

// heldOut makes a workload unlike the given ones and their guard: an all-to-all or, if they have one,
// an incast of half as many hosts with more queue pairs than any job has.
func heldOut(workloads []twin.Experiment) (twin.Experiment, error) {
	first := workloads[0]
	if !hasKind(workloads, workload.AllToAll) {
		return madeUp(first, workload.AllToAll, 2, maxMadeUpHosts)
	}
	qps := 1
	for _, w := range workloads {
		for _, j := range w.Jobs {
			if j.Kind == workload.Incast {
				qps = max(qps, j.QueuePairs)
			}
		}
	}
	hosts := len(hostsOf(first.Jobs[0], first.Network, maxMadeUpHosts))
	return madeUp(first, workload.Incast, qps%workload.MaxQueuePairs+1, max(hosts/2, 3))
}

// madeUp returns a job among the hosts of e's first, in which each NIC sends as much as it does in e.
func madeUp(e twin.Experiment, kind workload.Kind, qps, mostHosts int) (twin.Experiment, error) {
	moved, err := e.Bytes()
	if err != nil {
		return e, err
	}
	first := e.Jobs[0]
	job := workload.Job{Kind: kind, Hosts: hostsOf(first, e.Network, mostHosts), Rails: first.Rails, DSCP: first.DSCP, QueuePairs: qps}
	rails := cmp.Or(len(first.Rails), len(e.Network.Node(job.Hosts[0]).Ports))
	each := roce.Bytes(moved) / roce.Bytes(rails*len(hostsOf(first, e.Network, math.MaxInt)))
	job.Bytes = min(max(each, leastPerNIC), mostPerNIC) / roce.MiB * roce.MiB
	if kind == workload.Incast && len(first.Rails) == 0 { // its rails are alike, and never meet
		job.Rails = []int{0}
	}
	e.Variant, e.Jobs = fmt.Sprintf("an %s of %v among %d hosts", kind, job.Bytes, len(job.Hosts)), []workload.Job{job}
	if qps > 1 {
		e.Variant += fmt.Sprintf(" with %d queue pairs", qps)
	}
	if err := e.Check(); err != nil {
		return e, fmt.Errorf("making %s: %w", e.Variant, err)
	}
	return e, nil
}

// hostsOf returns the hosts of a job, thinned evenly to at most the given number.
func hostsOf(job workload.Job, network *engine.Network, most int) []string {
	hosts := slices.Clone(job.Hosts)
	for _, f := range job.Flows {
		hosts = append(hosts, f.To.Node, f.From.Node)
	}
	if len(hosts) == 0 {
		for _, node := range network.Nodes {
			if !node.Switch && len(node.Ports) > 0 {
				hosts = append(hosts, node.Name)
			}
		}
	}
	seen := map[string]bool{}
	hosts = slices.DeleteFunc(hosts, func(h string) bool { again := seen[h]; seen[h] = true; return again })
	thinned := make([]string, min(len(hosts), most))
	for i := range thinned {
		thinned[i] = hosts[i*len(hosts)/len(thinned)]
	}
	return thinned
}
