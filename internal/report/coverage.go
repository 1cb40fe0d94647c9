package report

import (
	"cmp"
	"slices"

	"rocectl/internal/base/hostlist"
	"rocectl/internal/intent/baseline"
	"rocectl/internal/judge/rules"
	"rocectl/internal/model/fabric"
)

// Listing is a labelled list.
type Listing struct {
	Label string
	Items []string
}

func withItems(listings ...Listing) []Listing {
	return slices.DeleteFunc(listings, func(l Listing) bool { return len(l.Items) == 0 })
}

// SetAside is the ports, or the whole switches, that are not held to RoCE's rules for one reason.
type SetAside struct {
	Role   baseline.Role  `json:"role"`
	Reason string         `json:"reason"`
	Where  []fabric.Place `json:"where"`
}

// setAside leaves out the interfaces that have no cable of their own.
func setAside(b *baseline.Baseline) []*SetAside {
	groups := []*SetAside{}
	index := map[baseline.Standing]*SetAside{}
	add := func(standing baseline.Standing, at fabric.Place) {
		if standing.Role.Carries() || standing.Role == baseline.Internal {
			return
		}
		if index[standing] == nil {
			index[standing] = &SetAside{Role: standing.Role, Reason: standing.Reason}
			groups = append(groups, index[standing])
		}
		index[standing].Where = append(index[standing].Where, at)
	}
	for _, d := range b.Snapshot.Devices {
		if whole := b.SwitchStanding(d); d.Kind == fabric.Switch && !whole.Role.Carries() {
			add(whole, d.Place())
			continue
		}
		for _, port := range d.Ports() {
			add(b.Standing(port), port.Place())
		}
	}
	return groups
}

// unreadOf returns the files, commands and error lines that no reader understood.
func unreadOf(problems []*fabric.Problem) []*fabric.Problem {
	kinds := []fabric.ProblemKind{fabric.Unread, fabric.UnreadCommand, fabric.UnreadError, fabric.OverLimit}
	return slices.DeleteFunc(append([]*fabric.Problem{}, problems...), func(p *fabric.Problem) bool { return !slices.Contains(kinds, p.Kind) })
}

// leftAside names, briefly, what played no part in the answer.
func (c *Check) leftAside() []Listing {
	var aside []string
	for _, group := range c.SetAside {
		aside = append(aside, c.places(group.Where, placesWidth/2)+" ("+string(group.Role)+")")
	}
	return withItems(Listing{"Set aside (rocectl show says why)", c.few(aside)}, Listing{"Not understood", c.few(c.unreadNames())})
}

// unreadNames gives error lines first, and files last, as those are often only the odd ones of a bundle.
func (c *Check) unreadNames() []string {
	var lines, commands, files []string
	for _, p := range c.Unread {
		switch {
		case p.Kind == fabric.UnreadCommand:
			commands = append(commands, "`"+p.Command+"`")
		case p.Origin == nil:
			files = append(files, cmp.Or(p.Device, p.Message))
		case p.Kind == fabric.UnreadError:
			lines = append(lines, "the error at "+shortOrigin(p.Origin, c.Verbose))
		default:
			files = append(files, shortOrigin(&fabric.Origin{Source: p.Origin.Source}, c.Verbose))
		}
	}
	slices.Sort(commands)
	return slices.Concat(lines, slices.Compact(commands), files)
}

// few cuts a list to a line or two, unless everything is asked for.
func (c *Check) few(items []string) []string {
	if len(items) == 0 || c.Verbose {
		return items
	}
	return []string{c.brief(items, placesWidth+placesWidth/4)}
}

var statusLabels = []struct {
	status rules.Status
	label  string
}{
	{rules.RuledOut, "Ruled out"},
	{rules.ClearOnHosts, "Clear on hosts"},
	{rules.ClearOnSwitches, "Clear on switches"},
	{rules.InPart, "Checked in part"},
	{rules.NotChecked, "Not checked"},
}

// Listings says what else was found, how far each kind of fault is ruled out, and what played no part.
func (d *Diagnosis) Listings() []Listing {
	listings := []Listing{{"Also found (see rocectl check)", d.otherFindings()}}
	for _, s := range statusLabels {
		var names []string
		if s.status == rules.NotChecked {
			names = d.withoutData()
		}
		for _, topic := range d.Coverage {
			if topic.Status == s.status {
				names = append(names, topic.Name)
			}
		}
		listings = append(listings, Listing{s.label, names})
	}
	return withItems(append(listings, d.leftAside()...)...)
}

// otherFindings returns the rules whose findings are part of no cause.
func (d *Diagnosis) otherFindings() (ids []string) {
	inCause := map[*rules.Hit]bool{}
	for _, c := range d.Causes {
		for _, h := range slices.Concat(c.Faults, c.Effects, c.Victims) {
			inCause[h] = true
		}
	}
	for _, f := range d.Findings {
		if !inCause[f.Hits[0]] && !slices.Contains(ids, string(f.Rule)) {
			ids = append(ids, string(f.Rule))
		}
	}
	return ids
}

// withoutData names the devices, or the kinds of device, that the evidence lacks.
func (d *Diagnosis) withoutData() (names []string) {
	b := d.Result.Baseline
	for _, side := range []struct {
		kind   fabric.Kind
		plural string
		unseen []string
	}{{fabric.Switch, "switches", d.Unseen}, {fabric.Host, "hosts", b.UnseenHosts()}} {
		seen := slices.ContainsFunc(b.Snapshot.Devices, func(dev *fabric.Device) bool { return dev.Kind == side.kind && len(dev.Ports()) > 0 })
		switch {
		case !seen:
			names = append(names, side.plural+" (no data)")
		case len(side.unseen) > 0:
			names = append(names, d.brief([]string{hostlist.Fold(side.unseen)}, placesWidth)+" (no data)")
		}
	}
	return names
}
