package cumulus

import (
	"strings"
	"time"

	"rocectl/internal/fabric"
	"rocectl/internal/nos/table"
	"rocectl/internal/source"
)

// readDrops reads the events of What Just Happened.
func readDrops(b *source.Block, t *table.Table) bool {
	const reasonColumn = "drop reason - recommended action"
	if !t.Has("sport", "drop group", reasonColumn) {
		return false
	}
	for _, row := range t.Rows {
		cell := func(column string) string { return strings.TrimPrefix(row.Cell(column), "N/A") }
		group := cell("drop group")
		reason, _, _ := strings.Cut(cell(reasonColumn), " - ")
		if group == "" || reason == "" { // the rest of a wrapped line
			continue
		}
		// The switch prints its local time with no zone.
		when, _ := time.Parse("06/01/02 15:04:05", cell("timestamp"))
		b.Device.Drops = append(b.Device.Drops, fabric.Drop{
			Port: cell("sport"), Egress: cell("dport"), Class: dropClass(group, reason), Reason: reason,
			Severity: cell("severity"), Time: when, Origin: b.Origin(row.Line),
		})
	}
	return true
}

func dropClass(group, reason string) fabric.DropClass {
	switch {
	case strings.Contains(reason, "MTU"):
		return fabric.DropMTU
	case strings.EqualFold(group, "L1"):
		return fabric.DropPhysical
	case strings.EqualFold(group, "buffer") && !strings.Contains(strings.ToLower(reason), "threshold"): // crossing one loses no packet
		return fabric.DropBuffer
	}
	return fabric.DropOther
}
