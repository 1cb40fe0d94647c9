package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/history"
)

// busBandwidth is NCCL Inspector's gauge, in GB/s, without the communicators that stay inside one host.
const busBandwidth = `nccl_bus_bandwidth_gbs{n_nodes!="1"}`

func cost(s *history.Slowdown) float64 {
	return s.LossPercent * s.Span.Until.Sub(s.Span.Since).Seconds() * float64(max(len(s.Hosts), 1))
}

// operation is what must be the same for two bandwidths to be compared.
type operation struct{ collective, size, ranks, nodes string }

// stream is the bandwidth of one operation, in the job's slowest communicator.
type stream struct {
	times []time.Time
	gbps  []float64
}

type job struct {
	id string
	history.Range
	hosts   []string
	streams map[operation]*stream
}

// jobs returns those with Inspector metrics in a range, the earliest first.
func (s *Server) jobs(ctx context.Context, r history.Range) ([]*job, error) {
	const by = "slurm_job_id, collective, message_size, nranks, n_nodes"
	bandwidths, err := s.over(ctx, fmt.Sprintf("min by (%s) (avg by (%[1]s, comm_name) (%s > 0))", by, busBandwidth), r)
	if err != nil || len(bandwidths) == 0 {
		return nil, err
	}
	byID := map[string]*job{}
	for _, series := range bandwidths {
		st := new(stream)
		for _, p := range series.Values {
			if v := p.value; v > 0 && !math.IsInf(v, 0) {
				st.times, st.gbps = append(st.times, p.time), append(st.gbps, v)
			}
		}
		if len(st.times) == 0 {
			continue
		}
		l, first, last := series.Labels, st.times[0], st.times[len(st.times)-1]
		id := l["slurm_job_id"]
		j := cmp.Or(byID[id], &job{id: id, Range: history.Range{Since: first, Until: last}, streams: map[operation]*stream{}})
		byID[id], j.streams[operation{l["collective"], l["message_size"], l["nranks"], l["n_nodes"]}] = j, st
		if first.Before(j.Since) {
			j.Since = first
		}
		if last.After(j.Until) {
			j.Until = last
		}
	}
	members, err := s.at(ctx, fmt.Sprintf("group by (slurm_job_id, node, hostname) (last_over_time(%s[%s]))", busBandwidth, seconds(r.Until.Sub(r.Since))), r.Until)
	for _, m := range members {
		// The label is hostname up to NCCL 2.29.
		if j, host := byID[m.Labels["slurm_job_id"]], cmp.Or(m.Labels["node"], m.Labels["hostname"]); j != nil && host != "" {
			j.hosts = append(j.hosts, host)
		}
	}
	for _, j := range byID {
		slices.SortFunc(j.hosts, fabric.CompareNames)
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *job) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.id, b.id)) }), err
}

// keptItsHosts reports whether the same hosts gave the bandwidth before a fall and during it. Outside Slurm jobs
// have no id, and another job on other hosts would pass for a slowdown.
func (s *Server) keptItsHosts(ctx context.Context, j *job, slow *history.Slowdown) (bool, error) {
	var hosts [2][]string
	for i, at := range []time.Time{j.Since, slow.Span.Until} {
		members, err := s.at(ctx, fmt.Sprintf(`group by (node, hostname) (%s{slurm_job_id="", collective=%q})`, busBandwidth, slow.Collective), at)
		if err != nil {
			return false, err
		}
		for _, m := range members {
			hosts[i] = append(hosts[i], cmp.Or(m.Labels["node"], m.Labels["hostname"]))
		}
		slices.Sort(hosts[i])
	}
	return slices.Equal(hosts[0], hosts[1]), nil
}

// main returns the operation that bandwidth limits most: the fastest of those that run for most of the job.
func (j *job) main() operation {
	longest := 0
	for _, st := range j.streams {
		longest = max(longest, len(st.gbps))
	}
	rank := func(op operation) float64 {
		if st := j.streams[op]; 2*len(st.gbps) > longest {
			return levelOf(st.gbps).High
		}
		return 0
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(j.streams)), func(a, b operation) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
}

// predecessor returns the last earlier job with the operation that ran on most of j's hosts, as before a restart; or nil.
func (j *job) predecessor(jobs []*job, op operation) *job {
	for _, earlier := range slices.Backward(jobs) {
		if earlier.Since.Before(j.Since) && earlier.Until.Before(j.Until) && earlier.streams[op] != nil && 2*shared(j.hosts, earlier.hosts) > len(j.hosts) {
			return earlier
		}
	}
	return nil
}

// slowdown looks for a fall within the job, and else for one since its predecessor. It reports whether there was enough to judge.
func (j *job) slowdown(jobs []*job) (slow *history.Slowdown, judged bool) {
	op := j.main()
	own := j.streams[op]
	slow = &history.Slowdown{Job: j.id, Collective: op.collective, MessageSize: op.size, Hosts: j.hosts}
	start, end := findFall(own.gbps)
	before, judged := own.gbps[:start], len(own.gbps) >= 2*minPoints
	if earlier := j.predecessor(jobs, op); end == 0 && earlier != nil {
		before = earlier.streams[op].gbps
		judged = judged || min(len(before), len(own.gbps)) >= minPoints
		if isFall(before, own.gbps) {
			end, slow.EarlierJob, slow.NewHosts = len(own.gbps), earlier.id, slices.DeleteFunc(slices.Clone(j.hosts), among(earlier.hosts))
		}
	}
	if end == 0 {
		return nil, judged
	}
	during := own.gbps[start:end]
	slow.Began, slow.Span = own.times[start], history.Range{Since: own.times[start], Until: own.times[end-1]}
	if end < len(own.times) {
		slow.Ended = own.times[end]
	}
	slow.Before, slow.During, slow.Shape = levelOf(before), levelOf(during), shapeOf(before, during)
	slow.LossPercent = math.Round(1000*(1-mean(during)/mean(before))) / 10
	return slow, true
}
