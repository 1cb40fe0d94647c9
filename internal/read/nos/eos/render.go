package eos

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/stanza"
)

const (
	profileName = "ROCE"
	// controlClass is reserved for the switch's own protocols, and its queue cannot be configured.
	controlClass = 7
)

var limits = nos.Limits{System: "EOS", MaxName: 63, IsPort: stanza.IsPhysical, PortExamples: "Ethernet1/1", MinMTU: 68, MaxMTU: switchedMTU}

const opening = `! RoCE settings for %[1]s (Arista EOS).
! The lines below open a session, and change nothing until it is committed.
! Where the ASIC has separate unicast queues, as Trident and Tomahawk do, write uc-tx-queue for tx-queue.
! A switched port takes its IP MTU from its VLAN interface, which this leaves alone.
configure session rocectl
hostname %[1]s
!
`

const closing = `end
! Review:                        show session-config named rocectl diffs
! Commit, undone in 5 minutes:   configure session rocectl commit timer 00:05:00
! Keep it:                       configure session rocectl commit
! Save it:                       write memory
! Discard it, or roll back now:  configure session rocectl abort
`

func render(in nos.Intent) (string, error) {
	curve, errCurve := curveText(in.ECN)
	if err := cmp.Or(in.Check(limits), expressible(in), errCurve); err != nil {
		return "", err
	}
	var out strings.Builder
	fmt.Fprintf(&out, opening, in.Switch)
	for _, c := range []nos.Class{in.RoCE, in.CNP} {
		tc := defaultClass(c.Priority)
		fmt.Fprintf(&out, "qos map dscp %d to traffic-class %d\n", c.DSCP, tc)
		fmt.Fprintf(&out, "qos map cos %d to traffic-class %d\n", c.Priority, tc)
		if tc != controlClass {
			fmt.Fprintf(&out, "qos map traffic-class %d to tx-queue %[1]d\n", tc)
		}
	}
	if in.Lossless {
		out.WriteString("!\npriority-flow-control pause watchdog default timeout 0.2\npriority-flow-control pause watchdog action drop\n")
	}
	writeProfile(&out, in, curve)
	for _, name := range stanza.FullNames(in.Ports) {
		writePort(&out, in, name)
	}
	return out.String() + closing, nil
}

func expressible(in nos.Intent) error {
	switch {
	case defaultClass(in.CNP.Priority) < defaultClass(in.RoCE.Priority):
		return fmt.Errorf("CNPs in priority %d cannot be strict below RoCE in priority %d: every queue under a round-robin one is round-robin",
			in.CNP.Priority, in.RoCE.Priority)
	case in.Adaptive:
		return errors.New("rocectl knows no EOS setting for per-packet adaptive routing")
	}
	return nil
}

// curveText returns the arguments of "random-detect ecn", or "" for no marking.
func curveText(e fabric.ECN) (string, error) {
	if e == (fabric.ECN{}) {
		return "", nil
	}
	thresholds, err := stanza.CurveText(e, "kbytes", "bytes", "segments", "milliseconds", "microseconds")
	return fmt.Sprintf("%s max-mark-probability %d weight 0", thresholds, e.Probability), err
}

func writeProfile(out *strings.Builder, in nos.Intent, curve string) {
	fmt.Fprintf(out, "!\nqos profile %s\n   qos trust dscp\n", profileName)
	if in.Lossless {
		fmt.Fprintf(out, "   priority-flow-control on\n   priority-flow-control priority %d no-drop\n", in.RoCE.Priority)
	} else {
		out.WriteString("   no priority-flow-control\n")
	}
	fmt.Fprintf(out, "   tx-queue %d\n      no priority\n      bandwidth percent 95\n", defaultClass(in.RoCE.Priority))
	if in.Lossless {
		// Without a floor the watchdog would take a queue that strict ones starve for a stuck one.
		out.WriteString("      bandwidth guaranteed percent 1\n")
	}
	if curve != "" {
		fmt.Fprintf(out, "      random-detect ecn %s\n", curve)
	}
	if tc := defaultClass(in.CNP.Priority); tc != controlClass {
		fmt.Fprintf(out, "   tx-queue %d\n      priority strict\n", tc)
	}
}

func writePort(out *strings.Builder, in nos.Intent, name string) {
	fmt.Fprintf(out, "!\ninterface %s\n", name)
	if in.MTU != 0 {
		fmt.Fprintf(out, "   mtu %d\n", in.MTU)
	}
	fmt.Fprintf(out, "   service-profile %s\n   qos trust dscp\n", profileName)
	if in.ECN != (fabric.ECN{}) {
		fmt.Fprintf(out, "   tx-queue %d\n      random-detect ecn count\n", defaultClass(in.RoCE.Priority))
	}
}
