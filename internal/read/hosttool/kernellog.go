package hosttool

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"rocectl/internal/model/fabric"
)

// settling is how long after its driver loads a link may go down as its MTU and PFC are set.
// mlx5e_update_carrier also logs "Link down" when an interface is opened before its link has trained.
const settling = 10 * time.Minute

var (
	// netdev_info puts the driver, the PCI address and the interface before each message.
	linkDownLine = regexp.MustCompile(`\b(?:mlx5_core|bnxt_en|ionic|ice) ([0-9a-f:.]{12}) ([\w.-]+): (?:Link down|NIC Link is Down)`)
	uptimeStamp  = regexp.MustCompile(`\[ *(\d+)\.\d{6}\]`)

	// The clocks of dmesg -T, of journalctl -o short-iso and rsyslog, and of journalctl and the older syslog.
	kernelClocks = []struct {
		pattern *regexp.Regexp
		layout  string
	}{
		{regexp.MustCompile(`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \d{4}\]`), "Jan _2 15:04:05 2006]"},
		{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.,]{8,}(?:Z|[+-]\d\d:\d\d)`), time.RFC3339},
		{regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.,]{8,}[+-]\d{4}`), "2006-01-02T15:04:05-0700"},
		{regexp.MustCompile(`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d`), time.Stamp},
	}
)

// kernelLog reads the links that dmesg or the journal saw go down. Those of one interface on one day are one event.
type kernelLog struct {
	stateless
	s      *scan
	next   int                  // the index of the first line that it has not seen
	loaded map[string]time.Time // when each PCI function's interface was last created
	unread *fabric.Problem
	events map[linkDay]int // an index into the device's events
}

type linkDay struct {
	netdev string
	day    time.Time
}

func openKernelLog(s *scan, l line) section {
	if linkDownIn(l.text) == nil && !isKernelError(l.text) {
		return nil
	}
	if s.log == nil {
		s.log = &kernelLog{s: s, loaded: map[string]time.Time{}, events: map[linkDay]int{}}
	}
	k := s.log
	for ; k.next < s.index; k.next++ {
		k.noteLoading(s.line(k.next))
	}
	return k
}

func linkDownIn(text string) []string {
	if !strings.Contains(text, "Link down") && !strings.Contains(text, "Link is Down") {
		return nil
	}
	return linkDownLine.FindStringSubmatch(text)
}

func (k *kernelLog) take(l line) bool {
	k.next = k.s.index + 1
	m := linkDownIn(l.text)
	if m == nil {
		k.noteLoading(l)
		return k.noteError(l)
	}
	when := k.timeOf(l)
	if k.isSettling(l, m[1], when) {
		return true
	}
	d, key := k.s.Device, linkDay{m[2], when.Truncate(24 * time.Hour)}
	if _, seen := k.events[key]; !seen {
		k.events[key] = len(d.Events)
		d.Events = append(d.Events, fabric.Event{Kind: fabric.EventPortDown, Port: m[2], Time: when, Origin: k.s.at(l)})
	}
	d.Events[k.events[key]].Count++
	return true
}

var kernelError = regexp.MustCompile(`NVRM: Xid|mlx5_core .*(Fatal error|firmware internal error|Cable error|High temperature)`)

func isKernelError(text string) bool {
	return (strings.Contains(text, "NVRM: ") || strings.Contains(text, "mlx5_core ")) && kernelError.MatchString(text)
}

// noteError counts a GPU's or a NIC's error that no rule judges, so that the answer names it and rules out nothing on hosts.
func (k *kernelLog) noteError(l line) bool {
	if !isKernelError(l.text) {
		return false
	}
	if k.unread == nil {
		k.s.Problem(fabric.UnreadError, l.Line, "the kernel logged an error of a GPU or a NIC, which rocectl does not judge")
		k.unread = k.s.Evidence.Problems[len(k.s.Evidence.Problems)-1]
	}
	k.unread.Count++
	return true
}

var loadingLine = regexp.MustCompile(`([0-9a-f:.]{12})(?: [\w.-]+)?: (?:firmware version|renamed from)`)

func (k *kernelLog) noteLoading(l line) {
	if !strings.Contains(l.text, "firmware version") && !strings.Contains(l.text, "renamed from") {
		return
	}
	if m := loadingLine.FindStringSubmatch(l.text); m != nil {
		k.loaded[m[1]] = k.timeOf(l)
	}
}

func (k *kernelLog) isSettling(l line, function string, when time.Time) bool {
	if m := uptimeStamp.FindStringSubmatch(l.text); m != nil {
		seconds, err := strconv.ParseFloat(m[1], 64)
		return err == nil && seconds < settling.Seconds()
	}
	loaded := k.loaded[function]
	return !loaded.IsZero() && when.Sub(loaded).Abs() < settling
}

func (k *kernelLog) timeOf(l line) time.Time {
	for _, clock := range kernelClocks {
		when, err := time.Parse(clock.layout, clock.pattern.FindString(l.text))
		if when = when.UTC(); err == nil && when.Year() >= 0 && when.Year() <= 9999 { // JSON has no other years
			return when
		}
	}
	return k.s.Time(l.Line)
}
