// Package apply makes hosts match the design, and undoes that. It writes only what differs, journals
// the old values first, reads back what it wrote, and takes a failed change back.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rocectl/internal/act/render"
	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Request is what one host is to do. It travels to another host as JSON.
type Request struct {
	// Rollback asks for the journal's last run to be undone, in place of Rails and Settings.
	Rollback bool            `json:"rollback,omitzero"`
	Rails    []string        `json:"rails,omitzero"`
	Speed    roce.Speed      `json:"speed_mbps,omitzero"` // of each rail
	Settings []fabric.Change `json:"settings,omitzero"`
	// Run names an apply by its start, on every host that it changes. A rollback that has one undoes no other.
	Run   time.Time `json:"run,omitzero"`
	Write bool      `json:"write,omitzero"` // without it, nothing is changed
	Force bool      `json:"force,omitzero"`
	// Jobs are Slurm jobs that are known to hold the host, beside those that it can see itself.
	Jobs []string `json:"jobs,omitzero"`
}

// For gives the request what a design asks of a host: the same that `render host` writes.
func (r Request) For(d *design.Design, host string) (Request, error) {
	e := d.Host(host)
	if e == nil {
		return r, fmt.Errorf("%s has no host %s", d.Path, host)
	}
	r.Rails, r.Speed, r.Settings = e.Rails, e.Speed, render.HostSettings(e)
	if len(r.Settings) == 0 {
		return r, fmt.Errorf("%s states no setting for %s: that takes mtu, qos, or a profile other than direct", d.Path, host)
	}
	return r, nil
}

// State is how a request ended on a host.
type State string

// The states.
const (
	Unchanged   State = "unchanged" // nothing differs
	Planned     State = "planned"
	Changed     State = "changed"
	Refused     State = "refused"     // nothing was written, as the host may be in use
	Undone      State = "undone"      // a change failed, and all were taken back
	Failed      State = "failed"      // Error says what it left
	Unreachable State = "unreachable" // nothing was written
	Skipped     State = "skipped"     // the fleet stopped before its turn
)

// Step is a change, with the value that it replaces.
type Step struct {
	fabric.Change
	Old string `json:"old"`
}

func (s Step) reversed() Step {
	s.Old, s.Value = s.Value, s.Old
	return s
}

// Outcome is what a request did, or would do, on one host.
type Outcome struct {
	Host  string `json:"host"`
	State State  `json:"state"`
	Steps []Step `json:"changes"`
	// Run is the apply that a rollback undoes.
	Run      time.Time `json:"run,omitzero"`
	Refusals []string  `json:"refusals,omitzero"` // what only Force overrides
	Faults   []string  `json:"faults,omitzero"`   // what keeps the host from matching, whatever is written
	Notes    []string  `json:"notes,omitzero"`
	Error    string    `json:"error,omitzero"`
	// Unfinished says that the journal's last run was cut short.
	Unfinished bool `json:"unfinished,omitzero"`
}

// Sound reports whether the host is as asked, or has a plan that leads there.
func (o *Outcome) Sound() bool {
	return len(o.Faults) == 0 && (o.State == Unchanged || o.State == Planned || o.State == Changed)
}

// Local is this host.
type Local struct {
	Root string // holds sys, proc and the journal
	// Progress, if set, is told before each write and after the last which share of them is done.
	Progress func(share float64)
}

// Do carries out a request. An error means that nothing was changed.
func (l Local) Do(ctx context.Context, r Request) (*Outcome, error) {
	h, err := inspect(ctx, l.Root)
	if err != nil {
		return nil, err
	}
	h.progress = l.Progress
	return h.do(ctx, r)
}

func (h *host) do(ctx context.Context, r Request) (*Outcome, error) {
	j, err := loadJournal(h.root)
	if err != nil {
		return nil, err
	}
	o := h.plan(r, j)
	if len(o.Steps) > 0 {
		if o.State = Planned; !r.Force {
			o.Refusals = append(o.Refusals, h.objections(ctx, o.Steps, r.Jobs)...)
		}
	}
	switch {
	case !r.Write || len(o.Steps) == 0 && !o.Unfinished && o.Run.IsZero():
		return o, ctx.Err()
	case len(o.Refusals) > 0:
		o.State = Refused
		return o, nil
	}
	unlock, err := j.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if r.Rollback {
		err = h.rollBack(ctx, o, j)
	} else {
		err = h.apply(ctx, o, j, r)
	}
	return o, err
}

// maxPasses allows for one setting moving another, as firmware may when it gives up DCBX.
const maxPasses = 2

func (h *host) apply(ctx context.Context, o *Outcome, j *journal, r Request) error {
	if j.Boot != h.boot() { // a restart has voided the old values
		j.Boot, j.Runs = h.boot(), nil
	}
	before, steps := slices.Clone(j.Runs), o.Steps
	var written []Step
	var failure error
	for pass := 0; len(steps) > 0 && failure == nil; pass++ {
		if pass == maxPasses {
			failure = fmt.Errorf("%s does not stay at %s: something else sets it", steps[0].target(), steps[0].Value)
			break
		}
		if failure = j.begin(r.Run, steps); failure != nil && pass == 0 {
			return failure
		}
		if failure == nil {
			o.Steps = merge(o.Steps, steps)
			failure = h.writeAll(ctx, steps, &written)
			steps = h.plan(r, j).Steps
		}
	}
	if failure == nil {
		failure = h.awaitLinks(ctx, written)
	}
	if failure == nil {
		if len(written) > 0 {
			o.State = Changed
		}
		o.Unfinished = false
		o.noteUnsaved(j.finish())
		return nil
	}
	if err := h.restore(merge(nil, written)); err != nil {
		o.State, o.Error = Failed, fmt.Sprintf("%v\nundoing it failed too, so run `rocectl rollback`: %v", failure, err)
		return nil
	}
	o.State, o.Error, j.Runs = Undone, failure.Error(), before
	o.noteUnsaved(j.markUndone(r.Run))
	return nil
}

func (o *Outcome) noteUnsaved(err error) {
	if err != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("the journal still shows this run as unfinished: %v", err))
	}
}

// writeAll stops at the first failure. A step counts as written from when it is tried.
func (h *host) writeAll(ctx context.Context, steps []Step, written *[]Step) error {
	for i, s := range steps {
		h.report(i, len(steps))
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		*written = append(*written, s)
		if err := h.write(s.Change); err != nil {
			return err
		}
	}
	h.report(1, 1)
	return nil
}

// restore gives steps their old values, last first. It goes on past a failure, and cannot be interrupted.
func (h *host) restore(steps []Step) error {
	var failures error
	for i, s := range slices.Backward(steps) {
		h.report(len(steps)-1-i, len(steps))
		failures = errors.Join(failures, h.write(s.reversed().Change))
	}
	h.report(1, 1)
	return failures
}

func (h *host) report(done, all int) {
	if h.progress != nil {
		h.progress(float64(done) / float64(all))
	}
}

// write sets a value unless it is there, and reads it back: a driver can accept a change and ignore it.
func (h *host) write(c fabric.Change) error {
	s := Step{Change: c}
	if now, err := h.kernel.get(c); err == nil && same(c, now) {
		return nil
	}
	if err := h.kernel.set(c); err != nil {
		return fmt.Errorf("setting %s to %s: %w", s.target(), Shown(c.Value), err)
	}
	now, err := h.kernel.get(c)
	if err != nil {
		return fmt.Errorf("reading back %s: %w", s.target(), err)
	}
	if !same(c, now) {
		return fmt.Errorf("%s is %s after writing %s", s.target(), Shown(now), Shown(c.Value))
	}
	return nil
}

// Shown words a setting's value, which may be empty.
func Shown(value string) string { return cmp.Or(value, "unset") }

func (h *host) rollBack(ctx context.Context, o *Outcome, j *journal) error {
	last := &j.Runs[len(j.Runs)-1]
	last.Finished = false
	if err := j.save(); err != nil {
		return err
	}
	if err := h.restore(last.Steps); err != nil {
		o.State, o.Error = Failed, fmt.Sprintf("%v\nthe journal keeps the old values for another try", err)
		return nil
	}
	if len(o.Steps) > 0 {
		o.State = Changed
	}
	o.Unfinished, j.Runs = false, j.Runs[:len(j.Runs)-1]
	o.noteUnsaved(j.save())
	if err := h.awaitLinks(ctx, o.Steps); err != nil {
		o.State, o.Error = Failed, fmt.Sprintf("the old values are restored, but %v", err)
	}
	return nil
}
