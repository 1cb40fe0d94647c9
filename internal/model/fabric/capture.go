package fabric

import (
	"fmt"
	"net/netip"
	"time"

	"rocectl/internal/model/roce"
)

// Capture is what a packet capture holds. Its totals cover every frame, also those of flows that were not kept.
type Capture struct {
	Source   string        `json:"source"`
	Start    time.Time     `json:"start,omitzero"`
	Duration time.Duration `json:"duration_ns,omitzero"`
	// Speed is the link's, if the user gave it: no capture records it.
	Speed roce.Speed `json:"speed_mbps,omitzero"`

	Packets       int64               `json:"packets"`                // frames of any kind
	RoCE          int64               `json:"roce_packets"`           // of either version
	RoCEv1        int64               `json:"roce_v1"`                // which have no IP header, and so no DSCP or ECN
	CutShort      int64               `json:"cut_short"`              // by the snap length
	Opcodes       map[uint8]int64     `json:"opcodes"`                // of RoCE packets
	DSCP          map[roce.DSCP]int64 `json:"dscp"`                   // of RoCEv2 packets
	ECN           map[uint8]int64     `json:"ecn"`                    // of RoCEv2 packets, by the value of the two bits
	CE            int64               `json:"ce"`                     // packets marked Congestion Experienced
	NAKs          int64               `json:"naks"`                   // of any code, but not receiver-not-ready
	Retransmitted int64               `json:"retransmitted"`          // the sum over Flows
	CNPs          int64               `json:"cnps"`                   // congestion notifications
	PFCFrames     int64               `json:"pfc_frames"`             // pauses and resumptions
	GlobalPauses  int64               `json:"global_pauses"`          // 802.3x frames
	ICRCChecked   int64               `json:"icrc_checked"`           // only whole packets can be
	BadICRC       int64               `json:"bad_icrc"`               // of those checked
	Dropped       int64               `json:"capture_drops,omitzero"` // by the capturing program, where the file says
	Untracked     int64               `json:"untracked,omitzero"`     // frames past the limit on flows or pause senders

	Flows  []Flow   `json:"flows"`
	Pauses []Pauses `json:"pauses"`
}

// Flow is the packets from one address to one queue pair of another.
type Flow struct {
	Src     netip.Addr  `json:"src"`
	Dst     netip.Addr  `json:"dst"`
	QP      uint32      `json:"qp"` // the destination's; a packet does not carry its source's
	Version RoCEVersion `json:"roce_version"`
	SrcMAC  string      `json:"src_mac,omitzero"` // a router's, past the first hop
	Tag     *VLANTag    `json:"vlan,omitzero"`

	Packets int64 `json:"packets"`
	// Data counts the packets that are neither acknowledgements nor CNPs.
	Data int64 `json:"data_packets"`
	// Payload counts each sequence number's bytes once.
	Payload  roce.Bytes    `json:"payload_bytes"`
	Duration time.Duration `json:"duration_ns,omitzero"`
	// MTU is the payload of a packet that does not end its message; 0 if no message took two packets.
	MTU roce.MTU `json:"mtu,omitzero"`

	DSCP    map[roce.DSCP]int64 `json:"dscp,omitzero"`     // of all but CNPs
	CNPDSCP map[roce.DSCP]int64 `json:"cnp_dscp,omitzero"` // of CNPs
	NotECT  int64               `json:"not_ect"`           // data packets that a switch cannot mark
	CE      int64               `json:"ce"`                // data packets that one did

	Gaps          int64 `json:"gaps"`          // forward jumps in sequence
	Late          int64 `json:"late"`          // packets first seen after a later one: reordered, or lost upstream and sent again
	Unseen        int64 `json:"unseen"`        // sequence numbers that were skipped and never came
	Retransmitted int64 `json:"retransmitted"` // packets whose sequence number came before
	Copies        int64 `json:"copies"`        // packets that the capture recorded more than once
	ICRCChecked   int64 `json:"icrc_checked"`
	BadICRC       int64 `json:"bad_icrc"`

	// Sent is the feedback in this flow, which concerns data going the other way.
	Sent Feedback `json:"sent"`
	// Answered is the feedback to this flow's data. It is nil if no flow in the capture is known to carry it.
	Answered *Feedback `json:"answered,omitzero"`
	// First is the number of the flow's first frame in the file, from 1, as Wireshark counts.
	First int64 `json:"first_frame"`
}

// VLANTag is the outermost 802.1Q tag.
type VLANTag struct {
	ID  int           `json:"id"`
	PCP roce.Priority `json:"pcp"`
}

// Feedback is what a receiver tells a sender.
type Feedback struct {
	ACKs         int64 `json:"acks"`
	SequenceNAKs int64 `json:"sequence_naks"`
	FatalNAKs    int64 `json:"fatal_naks"` // an invalid request, or an access or operation error
	NotReady     int64 `json:"rnr_naks"`
	CNPs         int64 `json:"cnps"`
}

// Add adds other to f.
func (f *Feedback) Add(other Feedback) {
	f.ACKs += other.ACKs
	f.SequenceNAKs += other.SequenceNAKs
	f.FatalNAKs += other.FatalNAKs
	f.NotReady += other.NotReady
	f.CNPs += other.CNPs
}

// Gbps returns the payload rate between the flow's first and last packets, or 0 if no time passed.
func (f *Flow) Gbps() float64 {
	if f.Duration <= 0 {
		return 0
	}
	return float64(f.Payload) * 8 / float64(f.Duration)
}

func (f *Flow) String() string { return fmt.Sprintf("%s > %s QP %#x", f.Src, f.Dst, f.QP) }

// Pauses is the pause frames that one port sent for one priority, or for the whole link.
type Pauses struct {
	SrcMAC    string        `json:"src_mac"`
	Interface int           `json:"interface"` // of the capture
	Global    bool          `json:"global,omitzero"`
	Priority  roce.Priority `json:"priority"` // 0 if Global
	Frames    int64         `json:"frames"`
	Resumes   int64         `json:"resumes"` // the frames with a time of zero
	Quanta    int64         `json:"quanta"`  // asked for in all; a later frame cuts an earlier one short
	// Times gives the time paused at each usual link speed, slowest first:
	// frames count in bit times, and a capture does not record the speed.
	Times []PauseTime `json:"times"`
	First int64       `json:"first_frame"`
}

// PauseTime is how long a link was paused, if it runs at Speed.
type PauseTime struct {
	Speed   roce.Speed    `json:"speed_mbps"`
	Total   time.Duration `json:"total_ns"`
	Longest time.Duration `json:"longest_ns"` // without a break
}

// At returns the time paused at the given speed, or at the next faster one that is listed.
// A speed of 0 stands for unknown, and gives the least time that any speed would.
func (p *Pauses) At(speed roce.Speed) (at PauseTime) {
	for _, at = range p.Times {
		if speed > 0 && at.Speed >= speed {
			break
		}
	}
	return at
}

// Origin returns the origin of something seen at a frame of the capture.
func (c *Capture) Origin(frame int64, format string, args ...any) *Origin {
	return &Origin{Source: c.Source, Line: int(frame), Text: fmt.Sprintf(format, args...)}
}
