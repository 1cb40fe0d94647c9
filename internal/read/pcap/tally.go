package pcap

import (
	"encoding/binary"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// Limits that bound memory. Frames past them count in a capture's totals only.
const (
	MaxFlows  = 16384
	maxPauses = 4096 // each a port and a priority
)

// tally adds up frames. Times are offsets from the first frame's.
type tally struct {
	fabric.Capture
	frame      frame
	sums       checksummer
	epoch      time.Time
	start, end time.Duration

	opcodes [256]int64
	tos     [256]int64

	flows     []*flow
	flowByKey map[flowKey]*flow
	latest    *flow // packets come in bursts, so most need no look-up

	pauses     []*pauses
	pauseByKey map[pauseKey]*pauses

	short       int64
	foreign     int64
	foreignLink layers.LinkType
}

func newTally(source string) *tally {
	return &tally{Capture: fabric.Capture{Source: source}, flowByKey: map[flowKey]*flow{}, pauseByKey: map[pauseKey]*pauses{}}
}

func (t *tally) add(link layers.LinkType, data []byte, info *gopacket.CaptureInfo) {
	if t.Packets++; t.Packets == 1 {
		t.epoch = info.Timestamp
	}
	at := info.Timestamp.Sub(t.epoch)
	t.start, t.end = min(t.start, at), max(t.end, at)
	if info.CaptureLength < info.Length {
		t.CutShort++
	}
	switch t.frame.decode(link, data) {
	case roceFrame:
		t.addPacket(&t.frame, at)
	case pauseFrame:
		t.addPause(&t.frame, info.InterfaceIndex, at)
	case shortFrame:
		t.short++
	case foreignFrame:
		t.foreign, t.foreignLink = t.foreign+1, link
	}
}

func (t *tally) addPacket(f *frame, at time.Duration) {
	t.RoCE++
	t.opcodes[f.opcode]++
	if f.v1 {
		t.RoCEv1++
	} else {
		t.tos[f.tos]++
	}
	if f.hasSyndrome && f.syndrome.isNAK() {
		t.NAKs++
	}
	var checked, bad int64
	if f.whole != nil {
		checked = 1
		if end := len(f.whole) - icrcLen; t.sums.icrc(f.whole[:end], f.ipLen) != binary.LittleEndian.Uint32(f.whole[end:]) {
			bad = 1
		}
	}
	t.ICRCChecked, t.BadICRC = t.ICRCChecked+checked, t.BadICRC+bad

	fl := t.flowOf(f, at)
	if fl == nil {
		t.Untracked++
		return
	}
	fl.ICRCChecked, fl.BadICRC = fl.ICRCChecked+checked, fl.BadICRC+bad
	fl.add(f, at)
}

// flowOf returns the frame's flow, or nil if it is new and there is no room.
func (t *tally) flowOf(f *frame, at time.Duration) *flow {
	key := flowKey{addressPair{f.src, f.dst}, f.qp, f.v1}
	if t.latest != nil && t.latest.key == key {
		return t.latest
	}
	if t.latest = t.flowByKey[key]; t.latest == nil && len(t.flows) < MaxFlows {
		t.latest = newFlow(key, f, t.Packets, at)
		t.flowByKey[key], t.flows = t.latest, append(t.flows, t.latest)
	}
	return t.latest
}

func (t *tally) addPause(f *frame, iface int, at time.Duration) {
	if f.global {
		t.GlobalPauses++
	} else {
		t.PFCFrames++
	}
	for priority := range f.paused.All() {
		key := pauseKey{f.mac, iface, f.global, priority}
		p := t.pauseByKey[key]
		if p == nil {
			if len(t.pauses) == maxPauses {
				t.Untracked++
				return
			}
			p = newPauses(key, t.Packets, at)
			t.pauseByKey[key], t.pauses = p, append(t.pauses, p)
		}
		p.add(f.quanta[priority], at)
	}
}

func (t *tally) finish() *fabric.Capture {
	c := t.Capture
	// JSON has no form for a year past 9999, which a damaged timestamp can give.
	if start := t.epoch.Add(t.start); start.Year() >= 1 && start.Year() <= 9999 {
		c.Start = start
	}
	c.Duration = max(t.end-t.start, 0)
	c.Opcodes, c.DSCP, c.ECN = map[uint8]int64{}, map[roce.DSCP]int64{}, map[uint8]int64{}
	for i := range 256 {
		if n := t.opcodes[i]; n > 0 {
			c.Opcodes[uint8(i)] = n
		}
		if n := t.tos[i]; n > 0 {
			c.DSCP[roce.ToS(i).DSCP()] += n
			c.ECN[uint8(i&CE)] += n
		}
	}
	c.CE, c.CNPs = c.ECN[CE], t.opcodes[CNP]

	joinDirections(t.flows)
	c.Flows, c.Pauses = make([]fabric.Flow, len(t.flows)), make([]fabric.Pauses, len(t.pauses))
	for i, fl := range t.flows {
		c.Flows[i] = fl.finish()
		c.Retransmitted += c.Flows[i].Retransmitted
	}
	for i, p := range t.pauses {
		c.Pauses[i] = p.finish(t.end)
	}
	return &c
}
