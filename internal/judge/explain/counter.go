package explain

import (
	"fmt"
	"strconv"
	"strings"

	"rocectl/internal/model/counter"
	"rocectl/internal/model/roce"
)

// related gives the topics that say what to do about a rise.
var related = map[counter.Role][]string{
	counter.SequenceGaps:    {"traffic-loss", "noisy"},
	counter.NAKs:            {"traffic-loss", "noisy"},
	counter.Retransmits:     {"traffic-loss", "noisy"},
	counter.Timeouts:        {"traffic-loss", "timeout"},
	counter.RetriesExceeded: {"status 12", "timeout"},
	counter.NotReady:        {"status 13"},
	counter.MarksSeen:       {"ECN", "traffic-no-cnp"},
	counter.QueueMarks:      {"ECN"},
	counter.CNPsSent:        {"CNP", "traffic-no-cnp"},
	counter.CNPsHandled:     {"CNP", "DCQCN"},
	counter.CNPsIgnored:     {"DCQCN", "ecn-off"},
	counter.TxPauses:        {"PFC", "pause storm"},
	counter.RxPauses:        {"PFC", "pause-heavy"},
	counter.TxPauseTime:     {"PFC", "pause storm"},
	counter.RxPauseTime:     {"PFC", "pause-heavy"},
	counter.TxGlobalPauses:  {"pfc-extra"},
	counter.RxGlobalPauses:  {"pfc-extra"},
	counter.StormWarnings:   {"pause storm"},
	counter.StormErrors:     {"pause storm"},
	counter.WatchdogEvents:  {"watchdog", "pause storm"},
	counter.RxDiscards:      {"traffic-loss", "headroom"},
	counter.QueueDrops:      {"switch-drops"},
	counter.Oversize:        {"MTU"},
	counter.CRCErrors:       {"link-errors", "FEC"},
	counter.SymbolErrors:    {"link-errors", "FEC"},
	counter.CorrectedBits:   {"FEC"},
	counter.LinkDowns:       {"link-flap"},
	counter.PCIStalls:       {"pcie-degraded"},
}

// counterTopics gives one topic for each name, however many vendors use it.
func counterTopics() []*Topic {
	var topics []*Topic
	byName := map[string]*Topic{}
	for _, table := range counter.Tables {
		for _, def := range table.Counters {
			if t := byName[def.Name]; t != nil {
				t.Values[0].Value += ", " + table.Vendor
				continue
			}
			byName[def.Name] = counterTopic(table.Vendor, def)
			topics = append(topics, byName[def.Name])
		}
	}
	return topics
}

func counterTopic(vendor string, def counter.Def) *Topic {
	t := &Topic{
		Name: strings.Replace(def.Name, counter.Each, "N", 1), Kind: Counter, Summary: def.Meaning,
		Values: []Value{{"source", vendor}}, See: related[def.Role],
	}
	if def.Role != "" {
		t.Text = "Judge it by its rise between two samples: a total may be months old."
		t.Values = append(t.Values, Value{"role", string(def.Role)})
	}
	if def.Bits != 0 {
		t.Values = append(t.Values, Value{"width", fmt.Sprintf("%d bits, so it wraps", def.Bits)})
	}
	if strings.Contains(def.Name, counter.Each) {
		for n := range roce.Priorities {
			t.Aliases = append(t.Aliases, strings.Replace(def.Name, counter.Each, strconv.Itoa(n), 1))
		}
	}
	return t
}
