package pcap

import (
	"time"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// linkSpeeds are the speeds for which pause time is worked out.
var linkSpeeds = [...]roce.Speed{
	10 * roce.Gbps, 25 * roce.Gbps, 40 * roce.Gbps, 50 * roce.Gbps, 100 * roce.Gbps, 200 * roce.Gbps, 400 * roce.Gbps, 800 * roce.Gbps,
}

// quantumBits is the length of a pause quantum, in bit times.
const quantumBits = 512

type pauseKey struct {
	mac      MAC
	iface    int
	global   bool
	priority roce.Priority
}

// pauses is a fabric.Pauses while it is being counted.
type pauses struct {
	fabric.Pauses
	timers [len(linkSpeeds)]pauseTimer
}

// pauseTimer is the timer of the port that is being paused. Each frame replaces what is left of the last.
type pauseTimer struct {
	from, until    time.Duration // the current pause
	total, longest time.Duration // of those before it
}

func (t *pauseTimer) set(now, length time.Duration) {
	if now > t.until {
		t.settle(t.until)
		t.from = now
	}
	t.until = max(now, t.from) + length
}

func (t *pauseTimer) settle(end time.Duration) {
	length := max(end-t.from, 0)
	t.total, t.longest = t.total+length, max(t.longest, length)
}

func newPauses(key pauseKey, number int64, at time.Duration) *pauses {
	p := &pauses{Pauses: fabric.Pauses{SrcMAC: key.mac.String(), Interface: key.iface, Global: key.global, Priority: key.priority, First: number}}
	for i := range p.timers {
		p.timers[i] = pauseTimer{from: at, until: at}
	}
	return p
}

func (p *pauses) add(quanta uint16, at time.Duration) {
	p.Frames++
	p.Quanta += int64(quanta)
	if quanta == 0 {
		p.Resumes++
	}
	for i, speed := range linkSpeeds {
		p.timers[i].set(at, time.Duration(int64(quanta)*quantumBits*int64(roce.Gbps)/int64(speed)))
	}
}

// finish counts no time past end, the capture's last frame.
func (p *pauses) finish(end time.Duration) fabric.Pauses {
	for i, t := range p.timers {
		t.settle(min(t.until, end))
		p.Times = append(p.Times, fabric.PauseTime{Speed: linkSpeeds[i], Total: t.total, Longest: t.longest})
	}
	return p.Pauses
}
