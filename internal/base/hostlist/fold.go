package hostlist

import (
	"cmp"
	"slices"
	"strings"
)

// row is a name cut into text at the even places and numbers at the odd ones. Folding replaces a number by a group.
type row []string

// Fold returns a short list that expands to the set of names, in natural order.
// Names that hold a comma, a space or a bracket cannot be expanded again.
func Fold(names []string) string {
	rows := make([]row, 0, len(names))
	longest := 0
	for _, name := range names {
		if name != "" {
			r := cutNumbers(name)
			rows, longest = append(rows, r), max(longest, len(r))
		}
	}
	slices.SortFunc(rows, compareRows)
	rows = slices.CompactFunc(rows, slices.Equal)
	for place := longest - 2; place > 0; place -= 2 {
		rows = foldPlace(rows, place)
	}
	items := make([]string, len(rows))
	for i, r := range rows {
		items[i] = strings.Join(r, "")
	}
	return strings.Join(items, ",")
}

func cutNumbers(name string) row {
	var r row
	start := 0
	for i := 0; i < len(name); i++ {
		end := i
		for end < len(name) && '0' <= name[end] && name[end] <= '9' {
			end++
		}
		if end > i && end-i <= maxDigits {
			r, start = append(r, name[start:i], name[i:end]), end
		}
		i = end
	}
	return append(r, name[start:])
}

func compareRows(a, b row) int {
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			continue
		}
		if i%2 == 1 {
			return cmp.Or(cmp.Compare(len(a[i]), len(b[i])), cmp.Compare(a[i], b[i]))
		}
		return cmp.Compare(a[i], b[i])
	}
	return cmp.Compare(len(a), len(b))
}

// foldPlace joins the sorted rows that differ only at one place, each into the position of its first.
func foldPlace(rows []row, place int) []row {
	var folded []row
	numbers := map[int][]string{}
	position := map[string]int{}
	for _, r := range rows {
		if place >= len(r) {
			folded = append(folded, r)
			continue
		}
		key := strings.Join(r[:place], "\x00") + "\x01" + strings.Join(r[place+1:], "\x00")
		at, seen := position[key]
		if !seen {
			at = len(folded)
			position[key], folded = at, append(folded, r)
		}
		numbers[at] = append(numbers[at], r[place])
	}
	for at, group := range numbers {
		if len(group) > 1 {
			folded[at][place] = "[" + ranges(group) + "]"
		}
	}
	return folded
}

func ranges(numbers []string) string {
	var parts []string
	for first, last := 0, 0; first < len(numbers); first = last + 1 {
		next, _ := parseNumber(numbers[first]) // cutNumbers took only what parses
		for last = first; last+1 < len(numbers) && numbers[last+1] == pad(next+1, len(numbers[first])); last++ {
			next++
		}
		if first == last {
			parts = append(parts, numbers[first])
		} else {
			parts = append(parts, numbers[first]+"-"+numbers[last])
		}
	}
	return strings.Join(parts, ",")
}
