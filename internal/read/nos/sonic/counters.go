package sonic

import (
	"cmp"
	"strconv"
	"strings"

	"rocectl/internal/model/roce"
	"rocectl/internal/read/block"
	"rocectl/internal/read/nos"
	"rocectl/internal/read/nos/table"
)

type tally struct{ nos.Tally }

// count reads "1,200". It refuses "N/A", which stands for a counter that the ASIC lacks or that is not polled.
func count(text string) (uint64, bool) {
	n, err := strconv.ParseUint(strings.ReplaceAll(text, ",", ""), 10, 64)
	return n, err == nil
}

func (t tally) add(port string, l block.Line, counter, text string) {
	if n, ok := count(text); ok && isPort(port) {
		t.Add(t.Block.Device.Interfaces.At(port), l, "sonic."+counter, n)
	}
}

func (t tally) pauses(rows *table.Table, direction string) {
	for _, row := range rows.Rows {
		for p := range roce.Priorities {
			t.add(row.Cells[0], row.Line, "pfc."+strconv.Itoa(p)+"."+direction, row.Cell("pfc"+strconv.Itoa(p)))
		}
	}
}

// queueCounters gives the name in JSON of each column of "show queue counters" and "show queue wredcounters".
var queueCounters = map[string]string{
	"counter/pkts": "totalpacket", "counter/bytes": "totalbytes", "drop/pkts": "droppacket", "drop/bytes": "dropbytes",
	"wreddrp/pkts": "wreddroppacket", "wreddrp/bytes": "wreddropbytes", "ecnmarked/pkts": "ecnmarkedpacket", "ecnmarked/bytes": "ecnmarkedbytes",
}

// unicastQueue returns the start of the counters' names for "UC3", or for "ALL3" on an ASIC that has one kind of queue.
func unicastQueue(label string) (prefix string, ok bool) {
	index := strings.TrimPrefix(strings.TrimPrefix(label, "UC"), "ALL")
	_, ok = nos.Int(index, 0, roce.Priorities-1)
	return "queue." + index + ".", ok && index != label
}

func (t tally) queues(rows *table.Table) {
	for _, row := range rows.Rows {
		prefix, ok := unicastQueue(row.Cell("txq"))
		for i, column := range rows.Columns {
			if counter := queueCounters[column]; ok && counter != "" {
				t.add(row.Cell("port"), row.Line, prefix+counter, row.Cells[i])
			}
		}
	}
}

func readQueueJSON(b *block.Block, root *block.Node) (understood bool) {
	t := tally{nos.NewTally(b)}
	for _, port := range root.All() {
		for _, queue := range port.All() {
			prefix, ok := unicastQueue(queue.Key)
			if !ok || cmp.Or(queue.Get("totalpacket"), queue.Get("ecnmarkedpacket"), queue.Get("droppacket"), queue.Get("ecnmarkedbytes")) == nil {
				continue
			}
			understood = true
			for _, v := range queue.All() {
				t.add(port.Key, port.Line(), prefix+v.Key, v.Value)
			}
		}
	}
	return understood
}

// groupDrops also gives the groups' sum, as a group's number is not a priority.
func (t tally) groupDrops(rows *table.Table) {
	for _, row := range rows.Rows {
		var sum uint64
		whole := true
		for i, column := range rows.Columns[1:] {
			n, ok := count(row.Cells[i+1])
			sum, whole = sum+n, whole && ok
			t.add(row.Cells[0], row.Line, "pg."+strings.TrimPrefix(column, "pg")+".drops", row.Cells[i+1])
		}
		if whole {
			t.add(row.Cells[0], row.Line, "pg.all-drops", strconv.FormatUint(sum, 10))
		}
	}
}

// totals reads "show interfaces counters", and its "errors" and "fec-stats", which each have some of the columns.
func (t tally) totals(rows *table.Table) {
	for _, row := range rows.Rows {
		for _, column := range []string{"rx_ok", "rx_err", "rx_drp", "tx_ok", "tx_err", "tx_drp", "fec_corr", "fec_uncorr"} {
			t.add(row.Cell("iface"), row.Line, column, row.Cell(column))
		}
	}
}

// flaps reads "show interfaces flap". orchagent counts each change of state, and "Never" is none.
func (t tally) flaps(rows *table.Table) {
	for _, row := range rows.Rows {
		port, text := row.Cell("interface"), strings.Replace(strings.ToLower(row.Cell("flap count")), "never", "0", 1)
		t.add(port, row.Line, "flap.count", text)
		changes, ok := count(text)
		if oper := strings.ToLower(row.Cell("oper")); ok && (oper == "up" || oper == "down") {
			t.add(port, row.Line, "flap.downs", strconv.FormatUint(nos.LinkDowns(changes, oper == "up"), 10))
		}
	}
}

// storms reads "show pfcwd stats", which leaves out a queue that has never been stormed.
func (t tally) storms(rows *table.Table) {
	for _, row := range rows.Rows {
		port, index, _ := strings.Cut(row.Cell("queue"), ":")
		queue, ok := nos.Int(index, 0, roce.Priorities-1)
		if !ok || !isPort(port) {
			continue
		}
		if status := row.Cell("status"); status == "stormed" || status == "operational" {
			t.Block.Device.Interfaces.At(port).QoS.Stormed.Set(roce.Queue(queue), status == "stormed", t.Block.Origin(row.Line))
		}
		pair := func(column, first, second string) {
			before, after, _ := strings.Cut(row.Cell(column), "/")
			t.add(port, row.Line, "pfcwd."+index+"."+first, before)
			t.add(port, row.Line, "pfcwd."+index+"."+second, after)
		}
		pair("storm detected/restored", "detected", "restored")
		pair("tx ok/drop", "tx_ok", "tx_drop")
		pair("rx ok/drop", "rx_ok", "rx_drop")
	}
}
