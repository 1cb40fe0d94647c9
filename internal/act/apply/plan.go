package apply

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// marks reports whether a setting belongs to the RDMA port, where it sends traffic into a class.
func marks(s fabric.Setting) bool {
	return s == fabric.SettingTrafficClass || s == fabric.SettingCMToS || s == fabric.SettingCMVersion
}

// essential reports whether a port cannot match without a setting. Drivers may lack the others.
func essential(s fabric.Setting) bool {
	return s == fabric.SettingMTU || s == fabric.SettingPFC || s == fabric.SettingTrust || s == fabric.SettingDSCPMap
}

// Owner returns the netdev or RDMA port that has the setting.
func (s Step) Owner() string {
	if marks(s.Setting) {
		return s.Place.Port
	}
	return s.Netdev
}

func (s Step) target() string { return s.Owner() + " " + s.Name() }

// same reports whether a value that was read is the change's own. Firmware chooses its own DCBX flags.
func same(c fabric.Change, now string) bool {
	return now == c.Value || c.Setting == fabric.SettingDCBX && now != fabric.DCBXHost && c.Value != fabric.DCBXHost
}

// satisfies reports whether a value is as good as the wanted one. The two low bits of a ToS are not its DSCP.
func satisfies(c fabric.Change, now string) bool {
	if c.Setting != fabric.SettingTrafficClass && c.Setting != fabric.SettingCMToS {
		return same(c, now)
	}
	got, err := strconv.ParseUint(now, 10, 8)
	wanted, _ := strconv.ParseUint(c.Value, 10, 8)
	return err == nil && roce.ToS(got).DSCP() == roce.ToS(wanted).DSCP()
}

// merge adds steps to earlier ones, in a safe order. A setting that both have keeps its first old value.
func merge(earlier, later []Step) []Step {
	all := slices.Clone(earlier)
	for _, s := range later {
		if i := slices.IndexFunc(all, func(known Step) bool { return known.target() == s.target() }); i >= 0 {
			all[i].Value = s.Value
		} else {
			all = append(all, s)
		}
	}
	slices.SortStableFunc(all, func(a, b Step) int {
		return fix.CompareChanges(fabric.Change{Setting: a.Setting}, fabric.Change{Setting: b.Setting})
	})
	return all
}

// plan reads each setting afresh, and lists those that differ.
func (h *host) plan(r Request, j *journal) *Outcome {
	o := &Outcome{Host: h.Name, State: Unchanged, Steps: []Step{}}
	if r.Rollback {
		h.planRollback(o, r, j)
		return o
	}
	o.Unfinished = j.Boot == h.boot() && j.unfinished()
	rails := h.rails(r)
	var lacking, broken, refused gaps
	unready := map[*fabric.Port]bool{}
	for _, setting := range r.Settings {
		for _, p := range rails.ports {
			if unready[p] && marks(setting.Setting) { // marked traffic must not enter a class that is not ready for it
				continue
			}
			for _, c := range h.place(setting, p) {
				now, err := h.kernel.get(c)
				s := Step{c, now}
				absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, errors.ErrUnsupported)
				driver := fix.UnknownDriver(p, c.Setting)
				switch {
				case err == nil && satisfies(c, now):
				case err == nil && driver != "":
					unready[p] = true
					refused.add(s, fmt.Errorf("the writes of %s are not known: use the vendor's tools", driver))
				case err == nil:
					o.Steps = merge(o.Steps, []Step{s})
				case errors.Is(err, errOutOfReach), errors.Is(err, fs.ErrPermission) && !r.Write:
					lacking.add(s, err)
				case absent && !essential(c.Setting):
					lacking.add(s, errors.ErrUnsupported)
				default:
					unready[p] = true
					broken.add(s, err)
				}
			}
		}
	}
	// Where PFC cannot take its place, global pause is all that keeps a port lossless.
	o.Steps = slices.DeleteFunc(o.Steps, func(s Step) bool { return s.Setting == fabric.SettingGlobalPause && unready[h.Port(s.Place.Port)] })
	o.Faults = slices.Concat(rails.faults, broken.lines("cannot read"), refused.lines("will not set"))
	o.Notes = slices.Concat(rails.notes, lacking.lines("left alone:"))
	return o
}

// place gives a setting to what has it at a port: the netdev or bond, each cable, or the port itself.
func (h *host) place(c fabric.Change, p *fabric.Port) (placed []fabric.Change) {
	c.Place = p.Place()
	switch {
	case marks(c.Setting):
		return []fabric.Change{c}
	case c.Setting == fabric.SettingMTU:
		c.Netdev = fabric.SetMTU(p, 0).Netdev
		return append(h.shrinking(c), c)
	}
	for _, cable := range p.Cables() {
		c.Netdev = cable.WireNetdev()
		placed = append(placed, c)
	}
	return placed
}

func (h *host) planRollback(o *Outcome, r Request, j *journal) {
	if len(j.Runs) == 0 {
		o.Notes = []string{"the journal has no apply to undo"}
		return
	}
	last := j.Runs[len(j.Runs)-1]
	if !r.Run.IsZero() && !r.Run.Equal(last.Started) {
		o.Notes = []string{otherRun(last.Started)}
		return
	}
	o.Run, o.Unfinished = last.Started, !last.Finished
	if last.Undone {
		o.Notes = []string{"the last apply failed and undid itself: rollback --yes only takes it off the journal, and a second one undoes the apply before it"}
	}
	var broken gaps
	for _, s := range slices.Backward(last.Steps) {
		back := s.reversed()
		switch now, err := h.kernel.get(back.Change); {
		case err != nil:
			broken.add(s, err)
		case !same(back.Change, now):
			o.Steps = append(o.Steps, Step{back.Change, now})
		}
	}
	if o.Faults = broken.lines("cannot read"); j.Boot != h.boot() && len(o.Steps) > 0 && !r.Force {
		o.Refusals = []string{"the host has restarted since that apply, so the old values may no longer be meant"}
	}
}

func otherRun(started time.Time) string {
	return "left alone: its last apply was another, of " + started.UTC().Format(time.RFC3339)
}

// gaps gathers settings that cannot be read, by cause.
type gaps []gap

type gap struct {
	cause         string
	names, owners []string
}

func (g *gaps) add(s Step, err error) {
	cause := err.Error()
	switch {
	case errors.Is(err, fs.ErrPermission):
		cause = "it needs root"
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, fs.ErrNotExist):
		cause = "the kernel does not offer it here"
	}
	i := slices.IndexFunc(*g, func(known gap) bool { return known.cause == cause })
	if i < 0 {
		i, *g = len(*g), append(*g, gap{cause: cause})
	}
	at := &(*g)[i]
	if !slices.Contains(at.names, s.Name()) {
		at.names = append(at.names, s.Name())
	}
	at.owners = append(at.owners, fabric.ShortPortName(s.Place.Port))
}

func (g gaps) lines(verb string) (lines []string) {
	for _, at := range g {
		lines = append(lines, fmt.Sprintf("%s %s of %s (%s)", verb, strings.Join(at.names, ", "), hostlist.Fold(at.owners), at.cause))
	}
	return lines
}
