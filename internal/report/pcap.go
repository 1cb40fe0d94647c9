package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Capture is the answer of pcap.
type Capture struct {
	*Check
	*fabric.Capture
	Flows []Flow `json:"flows"`
	// Listed is how many flows, and how many pause senders, the text shows.
	Listed int `json:"-"`
}

// NewCapture presents a capture with what the rules found in it.
func NewCapture(c *fabric.Capture, found *Check, listed int) *Capture {
	d := &Capture{Check: found, Capture: c, Flows: make([]Flow, len(c.Flows)), Listed: listed}
	for i := range c.Flows {
		d.Flows[i] = Flow{&c.Flows[i], c.Flows[i].Gbps()}
	}
	return d
}

// Print implements Document.
func (d *Capture) Print(p *Printer) {
	d.printTotals(p)
	d.printFlows(p)
	d.printPauses(p)
	p.Line()
	if len(d.Findings) > 0 {
		d.Check.Print(p)
		return
	}
	p.Line(Strong.Of("No error found in the capture"))
	if d.Result.Baseline.Design == nil {
		p.Line(Faint.Of("With no design (-d), nothing says which DSCP and MTU are meant."))
	}
}

// Flow is a captured flow with its rate.
type Flow struct {
	*fabric.Flow
	Gbps float64 `json:"gbps,omitzero"`
}

func (d *Capture) printTotals(p *Printer) {
	c := d.Capture
	p.Line(Strong.Of("%s: %d frames in %s, %d of them RoCE", c.Source, c.Packets, rounded(c.Duration), c.RoCE))
	rows := [][]Span{
		Cells("DSCP", cmp.Or(dscpCounts(c.DSCP), "none")),
		Cells("congestion", fmt.Sprintf("%d CE marks, %d CNPs, %d PFC frames, %d global pauses", c.CE, c.CNPs, c.PFCFrames, c.GlobalPauses)),
		Cells("loss", fmt.Sprintf("%d NAKs, %d packets retransmitted", c.NAKs, c.Retransmitted)),
		Cells("ICRC", fmt.Sprintf("%d whole packets checked, %d bad", c.ICRCChecked, c.BadICRC)),
	}
	var unseen, late, copies int64
	for _, f := range c.Flows {
		unseen, late, copies = unseen+f.Unseen, late+f.Late, copies+f.Copies
	}
	for _, extra := range []struct {
		n           int64
		label, text string
	}{
		{c.RoCEv1, "RoCE v1", "packets, which have no IP header"},
		{late, "late", "packets came after a later one: reordered, or lost before this point and sent again"},
		{unseen, "unseen", "packets are not in the file; with no NAK or retransmission, the capture missed them"},
		{c.Dropped, "dropped", "frames, by the capturing program"},
		{copies, "copies", "packets were recorded twice, as on the interface \"any\""},
	} {
		if extra.n > 0 {
			rows = append(rows, Cells(extra.label, fmt.Sprint(extra.n, " ", extra.text)))
		}
	}
	p.Table("  ", rows)
}

func dscpCounts(counts map[roce.DSCP]int64) string {
	var parts []string
	for _, dscp := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d on %d packets", dscp, counts[dscp]))
	}
	return strings.Join(parts, ", ")
}

// printFlows lists the flows that carry data, the troubled and then the large first. The others are their feedback.
func (d *Capture) printFlows(p *Printer) {
	flows := slices.DeleteFunc(slices.Clone(d.Flows), func(f Flow) bool { return f.Data == 0 })
	if len(flows) == 0 {
		return
	}
	slices.SortStableFunc(flows, func(a, b Flow) int {
		return cmp.Or(cmp.Compare(b.Retransmitted+b.BadICRC, a.Retransmitted+a.BadICRC), cmp.Compare(b.Payload, a.Payload))
	})
	rows := [][]Span{Heading("flow", "packets", "DSCP", "VLAN/PCP", "MTU", "Gb/s", "CE", "CNPs", "gaps", "NAKs", "resent")}
	for _, f := range flows[:min(len(flows), d.Listed)] {
		dscp := strings.Trim(fmt.Sprintf("%d", slices.Sorted(maps.Keys(f.DSCP))), "[]")
		tag, mtu, cnps, naks := "-", "-", "?", "?"
		if f.Tag != nil {
			tag = fmt.Sprint(f.Tag.ID, "/", f.Tag.PCP)
		}
		if f.MTU > 0 {
			mtu = fmt.Sprint(f.MTU)
		}
		if back := f.Answered; back != nil {
			cnps, naks = fmt.Sprint(back.CNPs), fmt.Sprint(back.SequenceNAKs+back.FatalNAKs)
		}
		rows = append(rows, Cells(f.String(), fmt.Sprint(f.Data), cmp.Or(dscp, "v1"), tag, mtu, Figure(f.Gbps),
			fmt.Sprint(f.CE), cnps, fmt.Sprint(f.Gaps), naks, fmt.Sprint(f.Retransmitted)))
	}
	p.Line()
	p.Table("", rows)
	if more := len(flows) - d.Listed; more > 0 {
		p.Line(Faint.Of("and %d more; see --flows", more))
	}
}

func (d *Capture) printPauses(p *Printer) {
	if len(d.Pauses) == 0 {
		return
	}
	pauses := slices.Clone(d.Pauses)
	slices.SortStableFunc(pauses, func(a, b fabric.Pauses) int { return cmp.Compare(b.At(d.Speed).Total, a.At(d.Speed).Total) })
	rows := [][]Span{Heading("paused by", "priority", "frames", "time", "share", "longest")}
	for _, sent := range pauses[:min(len(pauses), d.Listed)] {
		at, priority, share := sent.At(d.Speed), fmt.Sprint(sent.Priority), "-"
		if sent.Global {
			priority = "all"
		}
		if d.Duration > 0 {
			share = fmt.Sprintf("%.1f%%", 100*float64(at.Total)/float64(d.Duration))
		}
		rows = append(rows, Cells(cmp.Or(sent.SrcMAC, "?"), priority, fmt.Sprint(sent.Frames), rounded(at.Total).String(), share, rounded(at.Longest).String()))
	}
	p.Line()
	p.Table("", rows)
	if more := len(pauses) - d.Listed; more > 0 {
		p.Line(Faint.Of("and %d more; see --flows", more))
	}
	if at := pauses[0].At(d.Speed).Speed; at != d.Speed {
		p.Line(Faint.Of("Times are for a link of %s; a slower one was paused for longer. See --speed.", at))
	}
}
