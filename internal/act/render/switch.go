package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/intake"
	"rocectl/internal/read/nos"
)

// standardMTU is the least that a switch port is given, whatever the hosts use.
const standardMTU roce.MTU = 1500

// Switch returns the config that makes a switch match the design, with its system's steps to stage and undo it.
func Switch(d *design.Design, name string) (string, error) {
	e := d.Switch(name)
	if e == nil {
		return "", fmt.Errorf("%s has no switch %s", d.Path, name)
	}
	i := slices.IndexFunc(intake.Systems, func(s nos.System) bool { return s.Name == e.OS })
	if i < 0 {
		return "", fmt.Errorf("%s does not give the system of %s: list it under switches, with os: %s", d.Path, name, strings.Join(design.Systems, "|"))
	}
	in, err := intent(d, listedName(d, name), intake.Systems[i])
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text, err := intake.Systems[i].Render(in)
	if err != nil {
		return "", fmt.Errorf("%s (%s): %w", name, e.OS, err)
	}
	return text, nil
}

// listedName spells a switch's name as the design does, since the config sets its host name.
func listedName(d *design.Design, name string) string {
	for _, g := range d.Switches {
		for _, listed := range g.Names {
			if fabric.ShortName(listed) == fabric.ShortName(name) {
				return listed
			}
		}
	}
	return name
}

func intent(d *design.Design, name string, system nos.System) (nos.Intent, error) {
	e := d.Switch(name)
	if e.Lossless == nil { // every profile that sets it also gives both classes and a curve
		return nos.Intent{}, errors.New("switch config needs a profile: lossless, lossy or spectrum-x")
	}
	in := nos.Intent{
		Switch: name, Ports: e.Ports, Lossless: *e.Lossless, ECN: *e.ECN, Adaptive: e.Adaptive != nil && *e.Adaptive,
		RoCE: nos.Class{DSCP: *e.RoCE.DSCP, Priority: *e.RoCE.Priority},
		CNP:  nos.Class{DSCP: *e.CNP.DSCP, Priority: *e.CNP.Priority},
	}
	if !e.ECNStated {
		in.ECN = cmp.Or(system.ECN, in.ECN)
	}
	in.MTU = e.MTU
	for _, g := range d.Hosts { // any host's packets may cross any switch
		in.MTU = max(in.MTU, d.Host(g.Names[0]).MTU)
	}
	if in.MTU != 0 {
		in.MTU = max(in.MTU, standardMTU)
	}
	if len(in.Ports) == 0 {
		in.Ports = plannedPorts(d, name)
	}
	if len(in.Ports) == 0 {
		return in, errors.New("no port is known to carry RoCE: give its group `ports`, or the design `cabling`")
	}
	return in, nil
}

func plannedPorts(d *design.Design, name string) []string {
	ports := map[string]bool{}
	for _, c := range d.Plan() {
		for _, end := range []fabric.Place{c.A, c.B} {
			if fabric.ShortName(end.Device) == fabric.ShortName(name) && !fabric.IsManagementPort(end.Port) {
				ports[end.Port] = true
			}
		}
	}
	return fabric.SortedNames(ports)
}
