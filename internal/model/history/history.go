// Package history says what happened to jobs and hosts over a stretch of time.
package history

import "time"

// Range is a stretch of time.
type Range struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
}

// Timeline is what happened in a range.
type Timeline struct {
	Range
	// Judged is the part of the range that the evidence is from: the worst slowdown, or else all of it.
	Judged Range `json:"judged"`
	// Jobs counts those whose bus bandwidth was recorded for long enough to show a slowdown.
	Jobs      int         `json:"jobs"`
	Slowdowns []*Slowdown `json:"slowdowns"` // the worst first
	Episodes  []*Episode  `json:"episodes"`  // in order of time
}

// Slowdown is a lasting fall in a job's bus bandwidth.
type Slowdown struct {
	Job string `json:"job,omitzero"`
	// EarlierJob is the job of the same shape, on the same hosts, that gave Before, if this one was slow from its start.
	EarlierJob  string    `json:"earlier_job,omitzero"`
	Collective  string    `json:"collective,omitzero"`
	MessageSize string    `json:"message_size,omitzero"`
	Hosts       []string  `json:"hosts,omitzero"`
	NewHosts    []string  `json:"new_hosts,omitzero"` // those that EarlierJob did not have
	Began       time.Time `json:"began"`
	Ended       time.Time `json:"ended,omitzero"` // when it had recovered
	Shape       Shape     `json:"shape"`
	Before      Level     `json:"before"`
	During      Level     `json:"during"`
	LossPercent float64   `json:"bandwidth_loss_percent"`

	Span Range `json:"-"` // the part of the range that it lasted
}

// Shape is how bandwidth behaves after a fall.
type Shape string

// The shapes.
const (
	Step    Shape = "step"    // it is about as steady as before
	Noisy   Shape = "noisy"   // it swings
	Gradual Shape = "gradual" // it keeps sinking
)

// Level is the tenth percentile, median and ninetieth percentile of a bus bandwidth.
type Level struct {
	Low    float64 `json:"low_gbytes_per_s"`
	Median float64 `json:"median_gbytes_per_s"`
	High   float64 `json:"high_gbytes_per_s"`
}

// Episode is a stretch in which `serve` found an error that was not there at the start of the range, or not at its end.
type Episode struct {
	Rule  string    `json:"rule"`
	Hosts []string  `json:"hosts"`
	Began time.Time `json:"began,omitzero"` // zero if that was before the range
	Ended time.Time `json:"ended,omitzero"` // when it was last seen; zero if it lasted
}
