// Package hostlist expands and folds lists of names, as Slurm and ClusterShell write them: su[1-8]-n[01-32].
package hostlist

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const (
	// maxNames is the most names that one list may expand to.
	maxNames = 1 << 17
	// maxNameLength is that of a DNS name.
	maxNameLength = 255
	// maxDigits keeps a number inside an int64.
	maxDigits = 18
)

// ErrTooMany means that a list would expand to more than maxNames names.
var ErrTooMany = fmt.Errorf("it names more than the limit of %d", maxNames)

// span is a range of numbers, each padded with zeros to the width of the first.
type span struct {
	first, last, step int64
	width             int
}

// segment is text and the bracket group, if any, that follows it.
type segment struct {
	text  string
	spans []span
}

// Expand returns the names in a list, once each and in the order written, the last group varying fastest.
// Commas or spaces separate its items. A group holds numbers and ranges, which may have a step: [1,4-9/2].
func Expand(pattern string) ([]string, error) {
	var items [][]segment
	var total int64
	for _, text := range splitItems(pattern) {
		item, err := parseItem(text)
		if err != nil {
			return nil, fmt.Errorf("bad hostlist %.80q: %w", text, err)
		}
		if total += count(item); total > maxNames {
			return nil, fmt.Errorf("bad hostlist %.80q: %w", pattern, ErrTooMany)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		return nil, errors.New("the hostlist is empty")
	}
	names := make([]string, 0, total)
	seen := make(map[string]bool, total)
	for _, item := range items {
		for _, name := range expandItem(item) {
			if !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names, nil
}

func splitItems(pattern string) []string {
	inGroup := false
	var items []string
	start := 0
	for i, r := range pattern + "," {
		switch {
		case r == '[' || r == ']':
			inGroup = r == '['
		case i == len(pattern) || !inGroup && (r == ',' || unicode.IsSpace(r)):
			if i > start {
				items = append(items, pattern[start:i])
			}
			start = i + len(string(r))
		}
	}
	return items
}

func parseItem(rest string) ([]segment, error) {
	var item []segment
	for length := 0; rest != ""; {
		text, after, opened := strings.Cut(rest, "[")
		group, after, closed := strings.Cut(after, "]")
		if strings.Contains(text, "]") || opened != closed {
			return nil, errors.New("its brackets do not match")
		}
		seg, widest := segment{text: text}, 0
		if opened {
			for part := range strings.SplitSeq(group, ",") {
				s, err := parseSpan(strings.TrimSpace(part))
				if err != nil {
					return nil, err
				}
				seg.spans, widest = append(seg.spans, s), max(widest, len(pad(s.last, s.width)))
			}
		}
		if length += len(text) + widest; length > maxNameLength {
			return nil, fmt.Errorf("a name is longer than %d characters", maxNameLength)
		}
		item, rest = append(item, seg), after
	}
	return item, nil
}

func parseSpan(text string) (span, error) {
	bounds, every, stepped := strings.Cut(text, "/")
	low, high, ranged := strings.Cut(bounds, "-")
	if !ranged {
		high = low
	}
	if !stepped {
		every = "1"
	}
	first, errFirst := parseNumber(low)
	last, errLast := parseNumber(high)
	step, errStep := parseNumber(every)
	switch {
	case cmp.Or(errFirst, errLast, errStep) != nil || step == 0:
		return span{}, fmt.Errorf("%.40q is not a number or a range such as 01-32", text)
	case last < first:
		return span{}, fmt.Errorf("the range %s runs backwards", text)
	}
	return span{first, last, step, len(low)}, nil
}

func parseNumber(digits string) (int64, error) {
	if len(digits) > maxDigits || strings.ContainsAny(digits, "+-") {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseInt(digits, 10, 64)
}

// count returns the size of an item, or some number over maxNames.
func count(item []segment) int64 {
	total := int64(1)
	for _, seg := range item {
		var size int64
		for _, s := range seg.spans {
			size = min(size+(s.last-s.first)/s.step+1, maxNames+1)
		}
		total = min(total*max(size, 1), maxNames+1)
	}
	return total
}

func expandItem(item []segment) []string {
	names := []string{""}
	for _, seg := range item {
		var longer []string
		for _, name := range names {
			if seg.spans == nil {
				longer = append(longer, name+seg.text)
			}
			for _, s := range seg.spans {
				for n := s.first; n <= s.last; n += s.step {
					longer = append(longer, name+seg.text+pad(n, s.width))
				}
			}
		}
		names = longer
	}
	return names
}

func pad(n int64, width int) string {
	digits := strconv.FormatInt(n, 10)
	return strings.Repeat("0", max(width-len(digits), 0)) + digits
}
