package fabric

import (
	"fmt"
	"strconv"

	"rocectl/internal/model/roce"
)

// Setting names something that can be changed. The names appear in journals and on the command line.
type Setting string

// The settings. A comment gives the meaning of Change.Key where there is one.
const (
	SettingTrust        Setting = "trust"
	SettingDSCPMap      Setting = "dscp-map" // a DSCP
	SettingPFC          Setting = "pfc"
	SettingGlobalPause  Setting = "global-pause"
	SettingDCBX         Setting = "dcbx"
	SettingMTU          Setting = "mtu"
	SettingTrafficClass Setting = "traffic-class"
	SettingCMToS        Setting = "cm-tos"
	SettingCMVersion    Setting = "cm-version"
	SettingNotify       Setting = "ecn-notify" // a priority
	SettingReact        Setting = "ecn-react"  // a priority
	SettingCNPDSCP      Setting = "cnp-dscp"
	SettingCNPPriority  Setting = "cnp-priority"
	SettingCCParam      Setting = "cc-param" // a parameter
	SettingSysctl       Setting = "sysctl"   // its dotted name
	SettingEnv          Setting = "env"      // a variable of the job
	SettingECN          Setting = "ecn"      // a switch queue
	SettingWatchdog     Setting = "watchdog"
	SettingHeadroom     Setting = "headroom"
	SettingAdaptive     Setting = "adaptive-routing"
)

// Values of a Change that are words.
const (
	On       = "on"
	Off      = "off"
	DCBXHost = "host"
	// Cleared is the value of a setting that is to be, or was, unset.
	Cleared = ""
)

// Change gives a setting a value at a place. Value is the typed value's own text, so that a change
// can be stored, compared and typed; the constructors below keep it well formed.
type Change struct {
	Place   Place   `json:"place"`
	Netdev  string  `json:"netdev,omitzero"` // that the setting belongs to, on a host; "" if unknown
	Setting Setting `json:"setting"`
	Key     string  `json:"key,omitzero"`
	Value   string  `json:"value"`
}

// Name gives the setting with its key: "dscp-map.26".
func (c Change) Name() string {
	if c.Key == "" {
		return string(c.Setting)
	}
	return string(c.Setting) + "." + c.Key
}

func (c Change) String() string { return fmt.Sprintf("%s %s=%s", c.Place, c.Name(), c.Value) }

// OnOff gives the value of a setting that is a switch.
func OnOff(on bool) string {
	if on {
		return On
	}
	return Off
}

func change[T any](p *Port, setting Setting, value T) Change {
	c := Change{Place: p.Place(), Setting: setting, Value: fmt.Sprint(value)}
	if p.Device.Kind != Switch {
		c.Netdev = p.WireNetdev()
	}
	return c
}

func keyed[K, T any](p *Port, setting Setting, key K, value T) Change {
	c := change(p, setting, value)
	c.Key = fmt.Sprint(key)
	return c
}

// SetTrust changes the field that gives packets their priority.
func SetTrust(p *Port, t Trust) Change { return change(p, SettingTrust, t) }

// MapDSCP sends one code point to a priority.
func MapDSCP(p *Port, d roce.DSCP, to roce.Priority) Change { return keyed(p, SettingDSCPMap, d, to) }

// SetPFC makes exactly these priorities lossless.
func SetPFC(p *Port, lossless roce.PrioritySet) Change { return change(p, SettingPFC, lossless) }

// SetGlobalPause switches 802.3x pause.
func SetGlobalPause(p *Port, on bool) Change { return change(p, SettingGlobalPause, OnOff(on)) }

// SetHostDCBX takes DCBX away from the NIC's firmware.
func SetHostDCBX(p *Port) Change { return change(p, SettingDCBX, DCBXHost) }

// SetMTU changes the MTU of the port's netdev. On a bond it is the bond's, which its members follow.
func SetMTU(p *Port, mtu roce.MTU) Change {
	c := change(p, SettingMTU, mtu)
	if c.Netdev != "" {
		c.Netdev = p.base
	}
	return c
}

// SetTrafficClass forces the ToS of every queue pair on the port.
func SetTrafficClass(p *Port, tos roce.ToS) Change { return change(p, SettingTrafficClass, tos) }

// SetCMToS changes the ToS of rdma_cm connections.
func SetCMToS(p *Port, tos roce.ToS) Change { return change(p, SettingCMToS, tos) }

// SetCMVersion changes the RoCE version of rdma_cm connections.
func SetCMVersion(p *Port, v RoCEVersion) Change { return change(p, SettingCMVersion, v) }

// SetNotify switches the sending of CNPs for marked packets of a priority.
func SetNotify(p *Port, priority roce.Priority, on bool) Change {
	return keyed(p, SettingNotify, priority, OnOff(on))
}

// SetReact switches slowing down on CNPs for a priority.
func SetReact(p *Port, priority roce.Priority, on bool) Change {
	return keyed(p, SettingReact, priority, OnOff(on))
}

// SetCNPDSCP changes the code point of the CNPs that the port sends.
func SetCNPDSCP(p *Port, d roce.DSCP) Change { return change(p, SettingCNPDSCP, d) }

// SetCNPPriority changes the priority of the CNPs that the port sends.
func SetCNPPriority(p *Port, to roce.Priority) Change { return change(p, SettingCNPPriority, to) }

// SetCCParam changes a DCQCN parameter.
func SetCCParam(p *Port, name string, value int64) Change {
	return keyed(p, SettingCCParam, name, value)
}

// SetECN changes a switch queue's marking curve.
func SetECN(p *Port, q roce.Queue, curve ECN) Change { return keyed(p, SettingECN, q, curve) }

// SetWatchdog switches a port's PFC watchdog.
func SetWatchdog(p *Port, on bool) Change { return change(p, SettingWatchdog, OnOff(on)) }

// SetHeadroom changes the buffer kept for what arrives after a pause.
func SetHeadroom(p *Port, size roce.Bytes) Change { return change(p, SettingHeadroom, size) }

// SetAdaptiveRouting switches adaptive routing.
func SetAdaptiveRouting(p *Port, on bool) Change { return change(p, SettingAdaptive, OnOff(on)) }

// SetSysctl changes a kernel parameter.
func SetSysctl(d *Device, name string, value int) Change {
	return Change{Place: d.Place(), Setting: SettingSysctl, Key: name, Value: strconv.Itoa(value)}
}

// SetEnv changes a variable of the job on d; Cleared removes it.
func SetEnv(d *Device, name, value string) Change {
	return Change{Place: d.Place(), Setting: SettingEnv, Key: name, Value: value}
}
