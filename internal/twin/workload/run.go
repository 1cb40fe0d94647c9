package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// Set is the jobs of one run.
type Set struct {
	sim       *engine.Sim
	hosts     map[string]*engine.Node
	hostNames []string
	runs      []*run
	running   int // jobs that the run waits for
}

// run is a job in progress.
type run struct {
	*Job
	set         *Set
	name        string
	ranks       int
	connections []*connection
	atLeast     engine.Time // what a step's communication takes on NVLink alone

	open      int // connections that the present step waits for
	stepStart engine.Time
	stepTimes []engine.Time
	fcts      []engine.Time
	moved     int64
	failures  []Failure
	ended     bool
	endedAt   engine.Time
}

// JobError is why Start refused a job.
type JobError struct {
	Index int
	Name  string
	Err   error
}

func (e *JobError) Error() string { return fmt.Sprintf("job %q: %v", e.Name, e.Err) }
func (e *JobError) Unwrap() error { return e.Err }

// Start opens the jobs' connections and schedules them. It stops sim when every job but those
// in the background has finished or failed.
func Start(sim *engine.Sim, jobs []Job) (*Set, error) {
	if !slices.ContainsFunc(jobs, func(j Job) bool { return !j.Background }) {
		return nil, errors.New("there must be a job that is not in the background")
	}
	s := &Set{sim: sim, hosts: map[string]*engine.Node{}}
	for i := range sim.Network().Nodes {
		if node := &sim.Network().Nodes[i]; !node.Switch && len(node.Ports) > 0 {
			s.hosts[node.Name] = node
			s.hostNames = append(s.hostNames, node.Name)
		}
	}
	for i := range jobs {
		r := &run{Job: &jobs[i], set: s, name: cmp.Or(jobs[i].Name, string(jobs[i].Kind))}
		s.runs = append(s.runs, r)
		if err := r.prepare(); err != nil {
			return nil, &JobError{i, r.name, err}
		}
	}
	return s, nil
}

func (r *run) prepare() error {
	if err := r.validate(); err != nil {
		return err
	}
	if err := planners[r.Kind](r); err != nil {
		return err
	}
	if err := r.set.checkSize(); err != nil {
		return err
	}
	for _, c := range r.connections {
		if err := c.connect(); err != nil {
			return err
		}
	}
	if !r.Background {
		r.set.running++
	}
	r.set.sim.At(r.Start, r.beginStep)
	return nil
}

func (r *run) add(from, to gpu, bytes roce.Bytes, messages int) *connection {
	c := &connection{run: r, from: from, to: to, bytes: bytes, messages: messages, lead: 1}
	r.connections = append(r.connections, c)
	return c
}

func (s *Set) checkSize() error {
	var messages, packets float64
	for _, r := range s.runs {
		for _, c := range r.connections {
			count := float64(c.messages * r.steps())
			each := count * float64(divideUp(c.bytes, int(min(c.from.nic.MTU, c.to.nic.MTU))))
			if each > engine.MaxPackets/2 {
				return fmt.Errorf("%s would send %.3g packets to %s, and the limit is %d", c.from.name, each, c.to.name, engine.MaxPackets/2)
			}
			messages, packets = messages+count*float64(c.parts()), packets+each
		}
	}
	if messages > maxMessages || packets > maxPackets {
		return fmt.Errorf("the workload has %.3g messages and %.3g packets; the limits are %.3g and %.3g", messages, packets, float64(maxMessages), float64(maxPackets))
	}
	return nil
}

// Bytes is the payload that the jobs will move, counting one step of those in the background.
func (s *Set) Bytes() (total int64) {
	for _, r := range s.runs {
		for _, c := range r.connections {
			total += int64(c.bytes) * int64(c.messages*r.steps())
		}
	}
	return total
}

func (r *run) beginStep() {
	r.stepStart, r.open = r.set.sim.Now(), len(r.connections)
	for _, c := range r.connections {
		c.begin(r.stepStart + r.Compute)
	}
}

func (r *run) messageDone(c *connection) {
	if r.ended {
		return
	}
	r.fcts = append(r.fcts, c.fct)
	r.moved += int64(c.bytes)
	if c.completed == c.messages {
		r.closeConnection()
	}
}

// connectionFailed ends a collective, as NCCL does. Plain flows finish their step without the failed one.
func (r *run) connectionFailed(c *connection) {
	if r.ended {
		return
	}
	r.failures = append(r.failures, Failure{c.from.name, c.to.name, r.set.sim.Now()})
	if r.collective() {
		r.end()
		return
	}
	r.closeConnection()
}

func (r *run) collective() bool { return r.Kind == AllReduce || r.Kind == AllToAll }

func (r *run) closeConnection() {
	if r.open--; r.open == 0 {
		r.set.sim.At(r.stepStart+r.Compute+r.atLeast, r.endStep)
	}
}

func (r *run) endStep() {
	if len(r.failures) > 0 {
		r.end()
		return
	}
	r.stepTimes = append(r.stepTimes, r.set.sim.Now()-r.stepStart)
	if r.Background && len(r.fcts) < maxMessages && !r.set.sim.Gridlocked() || len(r.stepTimes) < r.steps() {
		r.beginStep()
		return
	}
	r.end()
}

func (r *run) end() {
	r.ended, r.endedAt = true, r.set.sim.Now()
	if r.Background {
		return
	}
	if r.set.running--; r.set.running == 0 {
		r.set.sim.Stop()
	}
}
