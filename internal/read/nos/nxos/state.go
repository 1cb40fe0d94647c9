package nxos

import (
	"strconv"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/stanza"
)

const (
	rxPauses = "RxPPP"
	txPauses = "TxPPP"
)

// state records what the text and JSON forms of a show command both say.
type state struct{ *stanza.State }

// setPFC records the operational state. bitmap is the lossless priorities in hexadecimal, or "".
func (s state) setPFC(port *fabric.Interface, l block.Line, admin, oper, bitmap string) {
	if port == nil {
		return
	}
	switch at := s.Block.Origin(l); {
	case strings.EqualFold(oper, "on"):
		port.QoS.PFCEnabled.Set(true, at)
		if bits, err := strconv.ParseUint(strings.Trim(bitmap, "() "), 16, roce.Priorities); err == nil {
			port.QoS.PFC.Set(roce.PrioritySet(bits), at)
		}
	case strings.EqualFold(oper, "off") && !strings.EqualFold(admin, "on"): // forced on and yet off is a port whose link is down
		port.QoS.PFCEnabled.Set(false, at)
		port.QoS.PFC.Set(0, at)
	}
}

// setWatchdog records only a watchdog that is off: one that is on for the port may be off for the switch.
func (s state) setWatchdog(port *fabric.Interface, l block.Line, status string) {
	if strings.EqualFold(status, "disabled") {
		port.QoS.Watchdog.Set(false, s.Block.Origin(l))
	}
}

func (s state) setStormed(port *fabric.Interface, l block.Line, qosGroup, status string) {
	g, ok := nos.Int(qosGroup, 0, roce.Priorities-1)
	if stormed := strings.EqualFold(status, "shutdown"); ok && (stormed || strings.EqualFold(status, "active")) {
		port.QoS.Stormed.Set(group(g), stormed, s.Block.Origin(l))
	}
}

// queueCounters gives one name to the labels that models and releases print for a counter.
var queueCounters = map[string]string{
	"tx pkts":                   "TxPkts",
	"tx byts":                   "TxByts",
	"dropped pkts":              "DropPkts",
	"wred/afd & tail drop pkts": "DropPkts",
	"wred & tail drop pkts":     "DropPkts",
	"wd & tail drop pkts":       "WDDropPkts",
	"ecn pkts":                  "ECNPkts",
	"shutdown":                  "Shutdown",
	"restored":                  "Restored",
}

func (s state) countQueue(port *fabric.Interface, l block.Line, qosGroup, label, value string) {
	name, known := queueCounters[strings.ToLower(strings.TrimSpace(label))]
	if _, isGroup := stanza.Index(qosGroup); known && isGroup {
		s.Count(port, l, "qosgrp"+qosGroup+"."+name, value)
	}
}

func (s state) countIngress(port *fabric.Interface, l block.Line, label, value string) {
	switch strings.ToLower(label) {
	case "ingress mmu drop pkts":
		s.Count(port, l, "IngressMMUDropPkts", value)
	case "ingress overflow drop pkts":
		s.Count(port, l, "IngressOverflowDropPkts", value)
	}
}
