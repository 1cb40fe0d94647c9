package nxos

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/stanza"
)

const (
	// cnpGroup is the one queue that can be strict on its own: priority levels are given from the top queue down.
	cnpGroup       group    = 7
	minMTU, maxMTU roce.MTU = 1500, 9216
)

var limits = nos.Limits{System: "NX-OS", MaxName: 63, IsPort: hasSlot, PortExamples: "Ethernet1/1", MinMTU: minMTU, MaxMTU: maxMTU}

func hasSlot(port string) bool { return stanza.IsPhysical(port) && strings.Contains(port, "/") }

const opening = `! RoCE settings for %[1]s (Cisco Nexus 9000 with eight queues).
! Each line takes effect at once and nothing undoes it on a timer, so keep a console open.
! The two system policies replace any that are attached now, for every port.
checkpoint file bootflash:before-rocectl
configure terminal
hostname %[1]s
`

const closing = `end
! Review:     show diff rollback-patch file bootflash:before-rocectl running-config
! Save it:    copy running-config startup-config
! Roll back:  rollback running-config file bootflash:before-rocectl
`

func render(in nos.Intent) (string, error) {
	curve, errCurve := curveText(in.ECN)
	if err := cmp.Or(in.Check(limits), expressible(in), errCurve); err != nil {
		return "", err
	}
	ports := stanza.FullNames(in.Ports)
	var out strings.Builder
	fmt.Fprintf(&out, opening, in.Switch)
	if in.Lossless {
		out.WriteString("priority-flow-control watch-dog-interval on\n")
	}
	writeClassifier(&out, in)
	writeNetwork(&out, in)
	writeQueuing(&out, group(in.RoCE.Priority), curve)
	out.WriteString("system qos\n  service-policy type network-qos ROCE_NETWORK\n  service-policy type queuing output ROCE_QUEUES\n")
	if len(in.AdaptivePorts) > 0 {
		out.WriteString("! Load balancing starts after a save and a reload, on NX-OS 10.5(1)F or later.\n" +
			"! Per-packet mode also needs a mac-address here that is the same on every switch.\n")
		fmt.Fprintf(&out, "hardware profile dlb\n  dlb-interface %s\n  mode per-packet\n", strings.Join(stanza.FullNames(in.AdaptivePorts), ","))
	}
	for _, name := range ports {
		writePort(&out, in, name)
	}
	return out.String() + closing, nil
}

func expressible(in nos.Intent) error {
	switch {
	case in.RoCE.Priority == 0 || in.CNP.Priority == 0:
		return errors.New("priority 0 is the default class, which takes all other traffic")
	case group(in.RoCE.Priority) == cnpGroup:
		return errors.New("RoCE cannot have priority 7, as CNPs need queue 7 to be strict")
	}
	return nil
}

// curveText returns the arguments of "random-detect", or "" for no marking.
func curveText(e fabric.ECN) (string, error) {
	if e == (fabric.ECN{}) {
		return "", nil
	}
	thresholds, err := stanza.CurveText(e, "kbytes", "bytes")
	return fmt.Sprintf("%s drop-probability %d weight 0 ecn", thresholds, e.Probability), err
}

func writeClassifier(out *strings.Builder, in nos.Intent) {
	fmt.Fprintf(out, "class-map type qos match-any ROCE\n  match dscp %d\n", in.RoCE.DSCP)
	fmt.Fprintf(out, "class-map type qos match-any ROCE_CNP\n  match dscp %d\n", in.CNP.DSCP)
	out.WriteString("policy-map type qos ROCE_CLASSIFY\n")
	writeClass := func(name string, class nos.Class, g group) {
		fmt.Fprintf(out, "  class %s\n    set qos-group %d\n", name, g)
		if roce.Priority(class.DSCP>>3) != class.Priority {
			fmt.Fprintf(out, "    set cos %d\n", class.Priority)
		}
	}
	writeClass("ROCE", in.RoCE, group(in.RoCE.Priority))
	writeClass("ROCE_CNP", in.CNP, cnpGroup)
	out.WriteString("  class class-default\n    set qos-group 0\n")
}

func writeNetwork(out *strings.Builder, in nos.Intent) {
	fmt.Fprintf(out, "policy-map type network-qos ROCE_NETWORK\n  class type network-qos c-8q-nq%d\n    mtu %d\n", in.RoCE.Priority, maxMTU)
	if in.Lossless {
		fmt.Fprintf(out, "    pause pfc-cos %d\n", in.RoCE.Priority)
	}
	fmt.Fprintf(out, "  class type network-qos c-8q-nq-default\n    mtu %d\n", maxMTU)
}

func writeQueuing(out *strings.Builder, roceGroup group, curve string) {
	fmt.Fprintf(out, "policy-map type queuing ROCE_QUEUES\n  class type queuing c-out-8q-q%d\n    priority level 1\n", cnpGroup)
	for g := cnpGroup - 1; g > 0; g-- {
		fmt.Fprintf(out, "  class type queuing c-out-8q-q%d\n", g)
		if g != roceGroup {
			out.WriteString("    bandwidth remaining percent 0\n")
			continue
		}
		out.WriteString("    bandwidth remaining percent 50\n")
		if curve != "" {
			fmt.Fprintf(out, "    random-detect %s\n", curve)
		}
	}
	out.WriteString("  class type queuing c-out-8q-q-default\n    bandwidth remaining percent 50\n")
}

func writePort(out *strings.Builder, in nos.Intent, name string) {
	fmt.Fprintf(out, "interface %s\n", name)
	if in.MTU != 0 {
		fmt.Fprintf(out, "  mtu %d\n", in.MTU)
	}
	if in.Lossless {
		out.WriteString("  priority-flow-control mode on\n  priority-flow-control watch-dog-interval on\n")
	} else {
		out.WriteString("  priority-flow-control mode off\n")
	}
	out.WriteString("  service-policy type qos input ROCE_CLASSIFY\n")
}
