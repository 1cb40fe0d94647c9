package workload

import (
	"rocectl/internal/model/roce"
	"rocectl/internal/twin/engine"
)

// connection sends messages of one size from one NIC to another, each split over its queue pairs.
type connection struct {
	run      *run
	from, to gpu
	bytes    roce.Bytes // of a message
	messages int        // in a step
	offset   engine.Time
	lanes    []lane
	post     func()

	// A ring's link sends lead messages unprompted, and one more for each that the link before it delivers.
	lead             int
	feeds            *connection
	staging, latency engine.Time // over NVLink: a message's time on it, and its delay after that

	// Within the present step.
	released             int
	delivered, completed int
	stagedAt             engine.Time
	postedAt             []engine.Time // of the messages that are not yet complete
	fct                  engine.Time   // of the last completed message
	failed               bool
}

// lane is one queue pair of a connection.
type lane struct {
	c                    *connection
	qp                   engine.QP
	delivered, completed int // within the present step
}

func (c *connection) parts() int { return int(min(roce.Bytes(c.run.qps()), c.bytes)) }

func (c *connection) connect() error {
	c.lanes, c.post = make([]lane, c.parts()), c.postMessage
	for i := range c.lanes {
		l := &c.lanes[i]
		l.c = c
		var err error
		if l.qp, err = c.run.set.sim.Connect(c.from.id, c.to.id, c.run.DSCP, l); err != nil {
			return err
		}
	}
	return nil
}

// begin starts a step whose communication may start at the given time.
func (c *connection) begin(at engine.Time) {
	c.released, c.delivered, c.completed = 0, 0, 0
	for i := range c.lanes {
		c.lanes[i].delivered, c.lanes[i].completed = 0, 0
	}
	// NCCL sends nothing until the receiver has posted its buffer, so a late GPU holds up both directions.
	c.stagedAt = at + c.offset + max(c.from.nic.StartDelay, c.to.nic.StartDelay)
	for range c.lead {
		c.release()
	}
}

// release lets the next message, if there is one, cross NVLink and be posted.
func (c *connection) release() {
	if c.released == c.messages {
		return
	}
	c.released++
	sim := c.run.set.sim
	c.stagedAt = min(max(c.stagedAt, sim.Now())+c.staging, 2*engine.MaxTime)
	sim.At(c.stagedAt+c.latency, c.post)
}

func (c *connection) postMessage() {
	if c.run.ended {
		return
	}
	sim, parts := c.run.set.sim, roce.Bytes(len(c.lanes))
	c.postedAt = append(c.postedAt, sim.Now())
	for i := range c.lanes {
		sim.Post(c.lanes[i].qp, (c.bytes+roce.Bytes(i))/parts)
	}
}

// Delivered passes a ring's chunk on once every queue pair has delivered its part.
func (l *lane) Delivered() {
	c := l.c
	if l.delivered++; c.feeds == nil {
		return
	}
	for i := range c.lanes {
		if c.lanes[i].delivered <= c.delivered {
			return
		}
	}
	c.delivered++
	c.feeds.release()
}

// Completed times a message once every queue pair has completed its part.
func (l *lane) Completed() {
	c := l.c
	l.completed++
	for i := range c.lanes {
		if c.lanes[i].completed <= c.completed {
			return
		}
	}
	c.fct = c.run.set.sim.Now() - c.postedAt[0]
	c.postedAt = append(c.postedAt[:0], c.postedAt[1:]...)
	c.completed++
	c.run.messageDone(c)
}

// Failed gives up on the whole connection.
func (l *lane) Failed() {
	if c := l.c; !c.failed {
		c.failed = true
		c.run.connectionFailed(c)
	}
}
