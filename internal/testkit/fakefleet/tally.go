package fakefleet

import (
	"time"

	"rocectl/internal/model/roce"
)

// class is how a port treats a packet. Each system has its own numbers for the three.
type class int

const (
	lossy class = iota
	data
	notice // CNPs
	classes
)

// metric is a thing that a port counts. One that is counted by class takes three places.
type metric int

const (
	txBytes metric = iota * metric(classes)
	rxBytes
	txPackets
	rxPackets
	txDrops // from a full queue
	rxDrops // for lack of buffer
	txMarks
	byClassEnd
)

const (
	txPauses metric = iota + byClassEnd
	rxPauses
	txPauseMicros
	rxPauseMicros
	stormWarnings
	tooBig
	crcErrors
	symbolErrors
	repairedBits
	linkDowns
	writes
	gaps
	naks
	timeouts
	retransmits
	duplicates
	marksSeen
	cnpsSent
	cnpsHandled
	metrics
)

func (m metric) of(c class) metric { return m + metric(c) }

// tally holds a port's counts.
type tally [metrics]float64

func (t *tally) count(m metric) uint64 { return uint64(t[m]) }

// total adds up a metric's classes.
func (t *tally) total(m metric) uint64 {
	return t.count(m.of(lossy)) + t.count(m.of(data)) + t.count(m.of(notice))
}

const (
	samples  = 2
	interval = 10 * time.Second
	jobAge   = 137 // intervals before the first sample
)

var firstSample = time.Date(2026, time.March, 17, 3, 12, 40, 0, time.UTC)

func sampleTime(sample int) time.Time { return firstSample.Add(time.Duration(sample) * interval) }

// reading returns what a port's counters show in a sample.
func (p *port) reading(sample int) *tally {
	t := p.past
	for m, rise := range p.rise {
		t[m] += rise * float64(jobAge+sample)
	}
	return &t
}

// priority returns the Ethernet priority of a class.
func (f *Fleet) priority(c class) roce.Priority {
	return [classes]roce.Priority{0, f.RoCE.Priority, cnpClass.Priority}[c]
}

// classOf returns the class that has a priority, if one does.
func (f *Fleet) classOf(p roce.Priority) (class, bool) {
	for c := range classes {
		if f.priority(c) == p {
			return c, true
		}
	}
	return 0, false
}
