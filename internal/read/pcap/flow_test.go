package pcap

import (
	"testing"

	"rocectl/internal/model/fabric"
)

func TestFeedbackReachesItsFlow(t *testing.T) {
	on := func(p Packet, qp uint32, port uint16) Packet { p.QP, p.SrcPort = qp, port; return p }
	for name, test := range map[string]struct {
		packets []Packet
		want    *fabric.Feedback // for the second flow; the first gets none
	}{
		"by sequence number": {
			[]Packet{on(data(900_000), 1, 1), on(data(5), 2, 2), answer(Acknowledge, 5, SequenceNAK), answer(CNP, 0, 0)},
			&fabric.Feedback{SequenceNAKs: 1, CNPs: 1},
		},
		"by port, where both count from zero": {
			[]Packet{on(data(0), 1, 1), on(data(0), 2, 2), on(answer(Acknowledge, 0, NotReady), 9, 2), answer(Acknowledge, 0, AccessNAK)},
			&fabric.Feedback{NotReady: 1, FatalNAKs: 1},
		},
		"not at all, where nothing tells them apart": {
			[]Packet{on(data(0), 1, 1), on(data(0), 2, 2), answer(Acknowledge, 0, ACK)}, nil,
		},
	} {
		c, _ := read(t, fileOf(t, 0, test.packets...))
		got := c.Flows[1].Answered
		if c.Flows[0].Answered != nil || (got == nil) != (test.want == nil) || got != nil && *got != *test.want {
			t.Errorf("%s: got %+v and %+v", name, c.Flows[0].Answered, got)
		}
	}
}
