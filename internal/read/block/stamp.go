package block

import (
	"sort"
	"time"
)

// Stamps holds the times of a file's lines. A run of lines with one time takes one entry.
type Stamps []stamp

type stamp struct {
	line   int   // the first of the run
	micros int64 // since 1970, which reaches back to the year 0 of a time that has none
}

// Add gives t to a line, and to those after it until the next. Lines must come in order.
func (s *Stamps) Add(line int, t time.Time) {
	if n := len(*s); n == 0 || (*s)[n-1].micros != t.UnixMicro() {
		*s = append(*s, stamp{line, t.UnixMicro()})
	}
}

// At returns the time of a line, or the zero time.
func (s Stamps) At(line int) time.Time {
	after := sort.Search(len(s), func(i int) bool { return s[i].line > line })
	if after == 0 {
		return time.Time{}
	}
	return time.UnixMicro(s[after-1].micros).UTC()
}

// Time returns the time that was taken off l with its log prefix, or the zero time. A time with no zone is read as
// UTC, and one with no year has year 0.
func (b *Block) Time(l Line) time.Time { return b.Stamps.At(l.Number) }
