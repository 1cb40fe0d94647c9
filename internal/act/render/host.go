package render

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"rocectl/internal/base/shell"
	"rocectl/internal/intent/design"
	"rocectl/internal/judge/fix"
	"rocectl/internal/model/fabric"
)

var (
	//go:embed host.sh
	hostFunctions string
	//go:embed host_rails.sh
	railFunctions string
	//go:embed host_dcb.sh
	dcbFunctions string
	//go:embed host_mlnx_qos.sh
	mlnxQoSFunctions string
)

const hostHead = `#!/bin/sh
# RoCE host settings, written by "rocectl render host". Run it as root, and at every boot.
# It writes only what differs; --dry-run lists that. A change of PFC or MTU takes the link down
# for a moment, and this script does not ask whether a job is running: "rocectl apply" does.
# It waits for the devices and their links before it writes, and again after; --wait says how long.
`

// hostGroup is what a design asks of some hosts. With no names it asks that of any host.
type hostGroup struct {
	names []string
	*design.Expect
}

// hostGroups returns the design's groups or, if host is given, that host's alone.
func hostGroups(d *design.Design, host string) ([]hostGroup, error) {
	if host != "" || len(d.Hosts) == 0 {
		e := d.Host(host)
		if e == nil {
			return nil, fmt.Errorf("%s has no host %s", d.Path, host)
		}
		return []hostGroup{{nil, e}}, nil
	}
	var groups []hostGroup
	for _, g := range d.Hosts {
		groups = append(groups, hostGroup{g.Names, d.Host(g.Names[0])})
	}
	return groups, nil
}

// Host returns a shell script that makes a host match the design. The script finds its group by
// the name of the machine that runs it, unless host names the one whose settings to use.
func Host(d *design.Design, host string, tool fix.Tool) (string, error) {
	groups, err := hostGroups(d, host)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(groups, func(g hostGroup) bool { return len(HostSettings(g.Expect)) > 0 }) {
		return "", errors.New("the design states no host setting: that takes mtu, qos, or a profile other than direct")
	}
	var out strings.Builder
	out.WriteString(hostHead)
	fmt.Fprintf(&out, "known_drivers=%s\nnumbered_names=%s\n", shell.Quote(strings.Join(fix.KnownDrivers, " ")), shell.Quote(design.NumberedNames))
	fmt.Fprintf(&out, "%s\n%s\n%s", hostFunctions, railFunctions, map[fix.Tool]string{fix.DCB: dcbFunctions, fix.MlnxQoS: mlnxQoSFunctions}[tool])
	for i, g := range groups {
		writeSteps(&out, groupName(i), HostSettings(g.Expect), tool)
	}
	if groups[0].names == nil {
		fmt.Fprintf(&out, "\n%s\n", railsCall(0, groups[0]))
	} else {
		writeChoice(&out, groups)
	}
	return out.String() + "finish\n", nil
}

func groupName(i int) string { return fmt.Sprint("group", i+1) }

// step is a function of the script. It runs on a port's own netdev, on each physical one beneath that, or on the RDMA port.
type step string

const (
	linkStep    step = "link"
	wireStep    step = "wire"
	markingStep step = "marking"
)

func stepOf(s fabric.Setting) step {
	switch s {
	case fabric.SettingMTU:
		return linkStep
	case fabric.SettingTrafficClass, fabric.SettingCMToS, fabric.SettingCMVersion:
		return markingStep
	}
	return wireStep
}

// The script's variables, for the slot and the port number in a command's form.
var (
	netdevVariables = strings.NewReplacer(fix.Slot, `"$net"`)
	deviceVariables = strings.NewReplacer(fix.Slot, `"$dev"`, "/1/", `/"$port"/`)
)

func writeSteps(out *strings.Builder, group string, settings []fabric.Change, tool fix.Tool) {
	for _, s := range []step{linkStep, wireStep, markingStep} {
		variables := netdevVariables
		if s == markingStep {
			variables = deviceVariables
		}
		fmt.Fprintf(out, "\n%s_%s() {\n", group, s)
		for _, c := range settings {
			if stepOf(c.Setting) == s {
				fmt.Fprintf(out, "\tdiffers %s %s && { %s; confirm; }\n", shell.Quote(c.Name()), shell.Quote(c.Value), variables.Replace(scriptForm(c, tool)))
			}
		}
		out.WriteString("\treturn 0\n}\n")
	}
}

// scriptForm returns the command with which the script makes a change.
func scriptForm(c fabric.Change, tool fix.Tool) string {
	if file, text := fix.CMFile(c); file != "" {
		return "in_cm put " + shell.Quote(text, file)
	}
	form, _ := fix.CommandForm(c, tool)
	if strings.HasPrefix(form, string(fix.MlnxQoS)) { // it prints every setting after any change
		form += " >/dev/null"
	}
	return form
}

func railsCall(i int, g hostGroup) string {
	if len(HostSettings(g.Expect)) == 0 {
		return ":"
	}
	var words []string
	if g.Speed != 0 {
		words = append(words, fmt.Sprintf("speed=%d;", int64(g.Speed)))
	}
	words = append(words, "rails", groupName(i))
	for _, rail := range g.Rails {
		words = append(words, shell.Quote(rail))
	}
	return strings.Join(words, " ")
}

// namesPerLine keeps the list of a large group readable.
const namesPerLine = 8

func writeChoice(out *strings.Builder, groups []hostGroup) {
	out.WriteString("\nhost=$(uname -n | tr '[:upper:]' '[:lower:]')\ncase ${host%%.*} in\n")
	for i, g := range groups {
		var lines []string
		for names := range slices.Chunk(g.names, namesPerLine) {
			var patterns []string
			for _, name := range names {
				patterns = append(patterns, shell.Quote(fabric.ShortName(name)))
			}
			lines = append(lines, strings.Join(patterns, " | "))
		}
		// The opening bracket lets a host be called "esac".
		fmt.Fprintf(out, "(%s)\n\t%s\n\t;;\n", strings.Join(lines, " | \\\n\t"), railsCall(i, g))
	}
	out.WriteString("(*) echo \"$host is not in the design, and is left alone\" >&2 ;;\nesac\n")
}
