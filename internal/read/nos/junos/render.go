package junos

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
)

// The queues of Juniper's validated design for GPU fabrics. They are independent of the priorities.
const (
	roceQueue = 4
	cnpQueue  = 3
)

const (
	minMTU = 1280
	maxMTU = 9216 - ethernetHeader
)

var limits = nos.Limits{System: "Junos", MaxName: 255, IsPort: isPort, PortExamples: "et-0/0/1, et-0/0/1:0 or ae1", MinMTU: minMTU, MaxMTU: maxMTU}

const steps = `# 1. configure exclusive
# 2. load set terminal      Paste the commands below, then press Ctrl-D.
# 3. show | compare
# 4. commit check
# 5. commit confirmed 5     The switch rolls back unless you commit again within 5 minutes.
# 6. commit                 To undo it later: rollback 1, then commit.
# A PFC change stops traffic on the port for a moment. "statement not found" from a delete is harmless.
`

func expressible(in nos.Intent) error {
	switch {
	case in.ECN != fabric.ECN{} && (in.ECN.Min.Unit != fabric.InPercent || in.ECN.Max.Unit != fabric.InPercent):
		return fmt.Errorf("ECN thresholds on Junos are percentages of the queue's buffer, which %s is not: write them as min: 55%%, max: 90%%", in.ECN)
	case in.ECN != fabric.ECN{} && in.ECN.Min.Amount >= in.ECN.Max.Amount:
		return errors.New("a Junos drop profile needs its ECN minimum below its maximum")
	}
	return nil
}

// script is a list of configuration commands.
type script struct{ strings.Builder }

func (s *script) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s *script) cos(format string, args ...any) { s.line("set class-of-service "+format, args...) }

func render(in nos.Intent) (string, error) {
	if err := cmp.Or(in.Check(limits), expressible(in)); err != nil {
		return "", err
	}
	var s script
	s.line("# RoCE settings for %s (Junos)\n%s", in.Switch, steps)
	s.line("set system host-name %s", in.Switch)
	// A set command adds to a list, so what an earlier run wrote goes first.
	for _, object := range []string{"forwarding-classes class ROCE", "classifiers dscp roce", "classifiers ieee-802.1 roce", "drop-profiles roce", "schedulers roce"} {
		s.line("delete class-of-service %s", object)
	}
	s.classes(in)
	s.schedulers(in.ECN)
	if in.Adaptive {
		s.line("set forwarding-options enhanced-hash-key ecmp-dlb per-packet")
		s.line("set forwarding-options enhanced-hash-key ecmp-dlb ether-type ipv4")
		s.line("set forwarding-options enhanced-hash-key ecmp-dlb ether-type ipv6")
	}
	if in.MTU != 0 {
		s.line("\n# The interface MTU counts the Ethernet header. Add 4 for vlan-tagging, and check any family inet mtu.")
	}
	for _, port := range in.Ports {
		s.port(port, in)
	}
	return s.String(), nil
}

func (s *script) classes(in nos.Intent) {
	s.cos("forwarding-classes class ROCE queue-num %d", roceQueue)
	s.cos("forwarding-classes class CNP queue-num %d", cnpQueue)
	s.cos("classifiers dscp roce forwarding-class ROCE loss-priority low code-points %06b", in.RoCE.DSCP)
	s.cos("classifiers dscp roce forwarding-class CNP loss-priority low code-points %06b", in.CNP.DSCP)
	if in.CNP.Priority != roce.Priority(in.CNP.DSCP>>3) || !in.Lossless && in.RoCE.Priority != roce.Priority(in.RoCE.DSCP>>3) {
		s.line("# Only an 802.1p classifier gives a lossy class a priority. Bind this one on ports that classify by VLAN tag.")
		s.cos("classifiers ieee-802.1 roce forwarding-class ROCE loss-priority low code-points %03b", in.RoCE.Priority)
		s.cos("classifiers ieee-802.1 roce forwarding-class CNP loss-priority low code-points %03b", in.CNP.Priority)
	}
	if !in.Lossless {
		return
	}
	s.cos("forwarding-classes class ROCE no-loss")
	s.cos("forwarding-classes class ROCE pfc-priority %d", in.RoCE.Priority)
	s.line("delete class-of-service congestion-notification-profile roce")
	s.cos("congestion-notification-profile roce input dscp code-point %06b pfc", in.RoCE.DSCP)
	s.cos("congestion-notification-profile roce output ieee-802.1 code-point %03b flow-control-queue %d", in.RoCE.Priority, roceQueue)
	s.cos("congestion-notification-profile roce pfc-watchdog")
}

func (s *script) schedulers(ecn fabric.ECN) {
	s.cos("schedulers roce priority low")
	if ecn != (fabric.ECN{}) {
		s.cos("drop-profiles roce interpolate fill-level [ %d %d ]", ecn.Min.Amount, ecn.Max.Amount)
		s.cos("drop-profiles roce interpolate drop-probability [ 0 %d ]", ecn.Probability)
		s.cos("schedulers roce drop-profile-map loss-priority any protocol any drop-profile roce")
		s.cos("schedulers roce explicit-congestion-notification")
	}
	s.cos("schedulers roce-cnp transmit-rate percent 5")
	s.cos("schedulers roce-cnp priority strict-high")
	s.cos("scheduler-maps roce forwarding-class ROCE scheduler roce")
	s.cos("scheduler-maps roce forwarding-class CNP scheduler roce-cnp")
}

func (s *script) port(name string, in nos.Intent) {
	if in.MTU != 0 {
		s.line("set interfaces %s mtu %d", name, in.MTU+ethernetHeader)
	}
	s.cos("interfaces %s unit * classifiers dscp roce", name)
	s.cos("interfaces %s scheduler-map roce", name)
	if in.Lossless {
		s.cos("interfaces %s congestion-notification-profile roce", name)
	} else {
		s.line("delete class-of-service interfaces %s congestion-notification-profile", name)
	}
}
