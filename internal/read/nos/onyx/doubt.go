package onyx

import (
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// doubt is a set of facts that a line which was not understood may have changed.
type doubt uint8

const (
	doubtClass doubt = 1 << iota
	doubtPFC
	doubtQueues
	doubtSchedule
	doubtECN
	doubtMTU
	doubtWatchdog
)

// affects returns the facts that an interface's command may set.
func affects(cmd *command) doubt {
	switch {
	case cmd.is("qos", "rewrite"):
		return 0
	case cmd.is("qos"):
		return doubtClass
	case cmd.is("dcb"):
		return doubtPFC
	case cmd.is("traffic-class", "*", "congestion-control"):
		return doubtECN
	case cmd.is("traffic-class", "*", "dcb"):
		return doubtSchedule
	case cmd.is("traffic-class", "*", "bandwidth"):
		return 0
	case cmd.is("traffic-class"):
		return doubtQueues | doubtSchedule | doubtECN
	case cmd.is("mtu"):
		return doubtMTU
	case cmd.is("pfc-wd"):
		return doubtWatchdog
	}
	return 0
}

// forget makes the doubted facts unknown.
func (d doubt) forget(i *fabric.Interface) {
	qos := &i.QoS
	if d&doubtClass != 0 {
		qos.Trust, qos.DSCP, qos.PCP = fabric.Fact[fabric.Trust]{}, fabric.Fact[fabric.DSCPMap]{}, fabric.Fact[fabric.PCPMap]{}
		qos.DefaultPriority = fabric.Fact[roce.Priority]{}
	}
	if d&doubtPFC != 0 {
		qos.PFC, qos.PFCEnabled = fabric.Fact[roce.PrioritySet]{}, fabric.Fact[bool]{}
	}
	if d&doubtQueues != 0 {
		qos.Queues = nil
	}
	if d&doubtSchedule != 0 {
		qos.Schedule = nil
	}
	if d&doubtECN != 0 {
		qos.ECN = nil
	}
	if d&doubtMTU != 0 {
		i.MTU = fabric.Fact[roce.MTU]{}
	}
	if d&doubtWatchdog != 0 {
		qos.Watchdog = fabric.Fact[bool]{}
	}
}
