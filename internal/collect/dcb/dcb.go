// Package dcb reads and changes a netdev's data centre bridging settings through the kernel's DCB netlink.
//
// Reading needs no privilege and changing needs CAP_NET_ADMIN. A netdev with no DCB operations, such as
// a virtual function or a VLAN, gives an error that matches errors.ErrUnsupported.
package dcb

import (
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Settings are a netdev's IEEE settings. A part that its driver does not report is nil.
type Settings struct {
	PFC    *PFC
	ETS    *ETS
	Buffer *Buffer
	Apps   Apps
}

// PFC has the layout of the kernel's struct ieee_pfc.
type PFC struct {
	Capacity     uint8
	Enabled      roce.PrioritySet
	MACsecBypass uint8
	_            uint8
	// Delay is in bits by the standard. mlx5 keeps the cable's length in metres there.
	Delay uint16
	_     [2 + 2*8*roce.Priorities]byte // frame counts
}

// Algorithm is how a queue is scheduled.
type Algorithm uint8

// The algorithms.
const (
	Strict   Algorithm = 0
	Weighted Algorithm = 2
	Vendor   Algorithm = 255
)

// ETS has the layout of struct ieee_ets. Its arrays are by queue, except Queue, which is by priority.
type ETS struct {
	Willing, Capacity, CreditShaper uint8

	Weight, RxWeight [roce.Priorities]uint8
	Algorithm        [roce.Priorities]Algorithm
	Queue            [roce.Priorities]roce.Queue
	Recommended      [3 * roce.Priorities]uint8 // what DCBX proposes to the peer
}

// Buffer has the layout of struct dcbnl_buffer. Sizes are in bytes.
type Buffer struct {
	OfPriority [roce.Priorities]uint8
	Size       [roce.Priorities]uint32
	Total      uint32
}

// Selector says what an App's Protocol is.
type Selector uint8

// SelectDSCP marks an entry for a code point.
const SelectDSCP Selector = 5

// App is an entry of the APP table, with the layout of struct dcb_app.
type App struct {
	Selector Selector
	Priority roce.Priority
	Protocol uint16
}

// DSCPApp returns the entry that sends a code point to a priority.
func DSCPApp(d roce.DSCP, to roce.Priority) App { return App{SelectDSCP, to, uint16(d)} }

// Apps is an APP table.
type Apps []App

// DSCP returns the table's map of code points, and whether it has any. A NIC trusts DSCP exactly while it does.
func (apps Apps) DSCP() (m fabric.DSCPMap, trusted bool) {
	m.Complete = true
	for _, app := range apps {
		if app.Selector == SelectDSCP && app.Protocol < roce.DSCPs && app.Priority < roce.Priorities {
			m.To[app.Protocol] |= roce.SetOf(app.Priority)
			trusted = true
		}
	}
	return m, trusted
}

// Mode is a set of DCBX flags. Without Host, the NIC's firmware runs DCBX.
type Mode uint8

// The flags that matter here.
const (
	Host Mode = 0x01
	IEEE Mode = 0x08
)
