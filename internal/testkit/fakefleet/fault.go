package fakefleet

import (
	"fmt"
	"maps"
	"slices"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Fault is something wrong at one place.
type Fault struct {
	Kind   Kind
	Device string // every host if empty
	Port   string // as mlx5_5 or swp7; all of the device's if empty
}

// Kind is a kind of fault.
type Kind string

// The faults of a host.
const (
	LostQoS      Kind = "lost-qos"      // every QoS setting is the factory's
	Unmarked     Kind = "unmarked"      // trust is pcp and the traffic class empty; PFC is still on
	DSCPAsToS    Kind = "dscp-as-tos"   // traffic class 26, where DSCP 26 was meant
	MovedGID     Kind = "moved-gid"     // the address came back while its old entry was in use
	SlowLink     Kind = "slow-link"     // trained at half its speed
	CRCErrors    Kind = "crc-errors"    // frames arrive damaged
	PauseStorm   Kind = "pause-storm"   // the NIC stalls again and again, each time too briefly for a watchdog
	SlowReceiver Kind = "slow-receiver" // it pauses as much, in spells too short for its own storm counters
	ThrottledGPU Kind = "throttled-gpu" // the GPU beside the port is too hot
	SwappedRails Kind = "swapped-rails" // the port has the next rail's cable, and the address that comes with it
)

// The faults of a host or of a switch. A switch must run Cumulus Linux to have one.
const (
	PFCOff   Kind = "pfc-off"
	SmallMTU Kind = "small-mtu"
)

// The faults of a switch.
const (
	Remapped   Kind = "remapped" // the whole switch maps the RoCE code point to priority 0
	ECNOff     Kind = "ecn-off"
	LateECN    Kind = "late-ecn" // marking begins at a depth that PFC never lets the queue reach
	NoWatchdog Kind = "no-watchdog"
)

var lateECN = fabric.ECN{Min: fabric.ByteThreshold(120_000_000), Max: fabric.ByteThreshold(150_000_000), Probability: 100}

// effect is what a fault changes. Every rank waits for the slowest, so its pace is the whole job's.
type effect struct {
	pace  float64
	apply func(*port)
}

var hostFaults = map[Kind]effect{
	LostQoS:      {0.68, (*port).resetQoS},
	Unmarked:     {0.68, func(p *port) { p.trustDSCP, p.tos = false, unsetToS }},
	DSCPAsToS:    {0.68, func(p *port) { p.tos >>= 2 }},
	PFCOff:       {0.8, func(p *port) { p.pfc = false }},
	SmallMTU:     {0.94, func(p *port) { p.mtu = plainMTU }},
	MovedGID:     {1, func(p *port) { p.gid++ }},
	SlowLink:     {0.54, func(p *port) { p.speed, p.peer.speed = 200*roce.Gbps, 200*roce.Gbps }},
	CRCErrors:    {0.85, func(p *port) { p.damage = 2e-5 }},
	PauseStorm:   {0.1, func(p *port) { p.holds, p.stalls = 0.88, true }},
	SlowReceiver: {0.2, func(p *port) { p.holds = 0.78 }},
	ThrottledGPU: {0.7, func(p *port) {
		p.gpus[p.number] = gpu{1110, 91, fabric.ThrottleSoftwareThermal | fabric.ThrottleHardware | fabric.ThrottleHardwareThermal}
	}},
	SwappedRails: {0.95, func(p *port) {
		q := p.ports[(p.number+1)%len(p.ports)]
		p.peer, q.peer, p.address, q.address = q.peer, p.peer, q.address, p.address
		p.peer.peer, q.peer.peer = p, q
	}},
}

var switchFaults = map[Kind]effect{
	PFCOff:     {0.85, func(p *port) { p.pfc = false }},
	SmallMTU:   {0, func(p *port) { p.mtu = plainMTU }},
	Remapped:   {0.68, func(p *port) { p.remapped = true }},
	ECNOff:     {0.93, func(p *port) { p.ecn = fabric.ECN{} }},
	LateECN:    {0.93, func(p *port) { p.ecn = lateECN }},
	NoWatchdog: {1, func(p *port) { p.watchdog = false }},
}

// HostKinds lists the faults that a host can have.
func HostKinds() []Kind { return slices.Sorted(maps.Keys(hostFaults)) }

// SwitchKinds lists the faults that a switch can have.
func SwitchKinds() []Kind { return slices.Sorted(maps.Keys(switchFaults)) }

func (f *Fleet) inject(fault Fault) error {
	hit := false
	for _, d := range slices.Concat(f.hosts, f.switches) {
		if d.name != fault.Device && (fault.Device != "" || d.system != nil) {
			continue
		}
		e, known := hostFaults[fault.Kind]
		if d.system != nil {
			e, known = switchFaults[fault.Kind]
		}
		if !known || d.system != nil && d.system != cumulusLinux {
			return fmt.Errorf("%s cannot have the fault %q", d.name, fault.Kind)
		}
		for _, p := range d.ports {
			if fault.Port == "" || fault.Port == p.name {
				e.apply(p)
				f.pace, hit = min(f.pace, e.pace), true
			}
		}
	}
	if !hit {
		return fmt.Errorf("the fault %q is at %s:%s, which the fleet lacks", fault.Kind, fault.Device, fault.Port)
	}
	if fault.Kind == MovedGID && f.PinGID { // the job cannot connect
		f.pace = 0
	}
	return nil
}
