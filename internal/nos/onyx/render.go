package onyx

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"rocectl/internal/fabric"
	"rocectl/internal/nos"
)

var (
	hostName      = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]{0,62}$`)
	interfaceName = regexp.MustCompile(`(?i)^(?:(?:ethernet ?|eth)?(1/\d{1,2}(?:/[1-8])?)|(?:port-channel ?|po)(\d{1,3})|(?:mlag-port-channel ?|mpo)(\d{1,3}))$`)
)

const steps = `# Onyx applies each line at once and has no commit timer, so keep a way back:
# 1. enable, then configure terminal
# 2. configuration write to before-roce no-switch
# 3. Paste the commands below. Those with "force" take their port down for a moment.
# 4. To keep them: configuration write
#    To undo them: configuration switch-to before-roce, which may reboot the switch.
`

func expressible(in nos.Intent) error {
	low, high := in.ECN.Min, in.ECN.Max
	switch {
	case !hostName.MatchString(in.Switch):
		return fmt.Errorf("%q is not an Onyx host name", in.Switch)
	case len(in.Ports) == 0:
		return errors.New("no port is given to carry RoCE")
	case in.RoCE.DSCP == in.CNP.DSCP || in.RoCE.Priority == in.CNP.Priority:
		return errors.New("CNPs need a DSCP and a priority of their own to get their own queue")
	case in.Adaptive:
		return errors.New("per-packet adaptive routing is not available on Onyx")
	case in.MTU != 0 && (in.MTU < minMTU || in.MTU > maxMTU):
		return fmt.Errorf("an MTU of %d is outside the %d to %d that Onyx takes", in.MTU, minMTU, maxMTU)
	case in.ECN == fabric.ECN{}:
		return nil
	case in.ECN.Probability != 100:
		return fmt.Errorf("an ECN probability of %d%% cannot be set on Onyx, which always reaches 100%%", in.ECN.Probability)
	case low.Unit != high.Unit || low.Unit != fabric.InBytes && low.Unit != fabric.InPercent:
		return fmt.Errorf("ECN thresholds on Onyx are two sizes or two percentages, which %s and %s are not", low, high)
	case low.Unit == fabric.InBytes && (low.Amount%kilobyte != 0 || high.Amount%kilobyte != 0):
		return fmt.Errorf("ECN thresholds on Onyx are whole numbers of KB, which %s and %s are not", low, high)
	}
	return nil
}

// spell gives an interface's name as commands write it.
func spell(port string) (string, error) {
	match := interfaceName.FindStringSubmatch(port)
	for i, kind := range []string{"ethernet", "port-channel", "mlag-port-channel"} {
		if match != nil && match[i+1] != "" {
			return kind + " " + match[i+1], nil
		}
	}
	return "", fmt.Errorf("%q is not an Onyx port: write it as Eth1/1, Eth1/1/2, Po1 or Mpo1", port)
}

func render(in nos.Intent) (string, error) {
	if err := expressible(in); err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# RoCE settings for %s (Onyx)\n%s\nno cli default prefix-modes enable\nhostname %[1]s\n", in.Switch, steps)
	if in.Lossless {
		fmt.Fprintf(&text, "dcb priority-flow-control enable force\ndcb priority-flow-control priority %d enable\n", in.RoCE.Priority)
	}
	settings := portSettings(in)
	for _, port := range in.Ports {
		spelled, err := spell(port)
		if err != nil {
			return "", err
		}
		for _, setting := range settings {
			fmt.Fprintf(&text, "interface %s %s\n", spelled, setting)
		}
	}
	text.WriteString("cli default prefix-modes enable\n")
	return text.String(), nil
}

func portSettings(in nos.Intent) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if in.MTU != 0 {
		add("mtu %d force", in.MTU)
	}
	add("qos trust L3")
	for _, class := range []nos.Class{in.RoCE, in.CNP} {
		add("qos map dscp %d to switch-priority %d", class.DSCP, class.Priority)
		add("traffic-class %d bind switch-priority %[1]d", class.Priority)
	}
	add("traffic-class %d dcb ets strict", in.CNP.Priority)
	switch low, high := in.ECN.Min.Amount, in.ECN.Max.Amount; {
	case in.ECN == fabric.ECN{}:
		add("no traffic-class %d congestion-control", in.RoCE.Priority)
	case in.ECN.Min.Unit == fabric.InPercent:
		add("traffic-class %d congestion-control ecn minimum-relative %d maximum-relative %d", in.RoCE.Priority, low, high)
	default:
		add("traffic-class %d congestion-control ecn minimum-absolute %d maximum-absolute %d", in.RoCE.Priority, low/kilobyte, high/kilobyte)
	}
	if in.Lossless {
		return append(lines, "dcb priority-flow-control mode on force", "pfc-wd")
	}
	return append(lines, "dcb priority-flow-control mode off force", "no pfc-wd")
}
