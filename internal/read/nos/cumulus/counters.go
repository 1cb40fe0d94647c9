package cumulus

import (
	"cmp"
	"strconv"
	"strings"
	"sync"

	"rocectl/internal/model/counter"
	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// counterParents are where counters stand in a port's tree, by the command that printed it. They are no part of a counter's name.
var counterParents = [][]string{
	{}, {"qos"}, {"counters"}, {"counters", "qos"}, {"qos", "roce", "counters"}, {"qos", "pfc-watchdog"}, {"link", "stats"},
}

// counterPath is a step on the way to the defined counters.
type counterPath struct {
	name string // of the counter that ends here, if one does
	next map[string]*counterPath
}

var counterPaths = sync.OnceValue(func() *counterPath {
	root := new(counterPath)
	for name := range counter.Names() {
		path, isNVUE := strings.CutPrefix(name, "nvue.")
		if !isNVUE {
			continue
		}
		at := root
		for word := range strings.SplitSeq(path, ".") {
			if at.next == nil {
				at.next = map[string]*counterPath{}
			}
			at.next[word] = cmp.Or(at.next[word], new(counterPath))
			at = at.next[word]
		}
		at.name = name
	}
	return root
})

// portCounters returns the defined counters in a port's tree, each named by its path, and the first of them.
func portCounters(port *node) (counters fabric.Counters, first *node) {
	var walk func(path *counterPath, n *node)
	walk = func(path *counterPath, n *node) {
		for _, child := range n.all() {
			step := path.next[child.word]
			if step == nil { // JSON says "Pause Frames" where the text says "pause-frames"
				step = path.next[strings.ToLower(strings.ReplaceAll(child.word, " ", "-"))]
			}
			if step != nil && step.name == "" {
				walk(step, child)
			} else if step != nil {
				if value, ok := count(step.name, child.value.text()); ok {
					counters.Add(step.name, value)
					first = cmp.Or(first, child.value)
				}
			}
		}
	}
	for _, parent := range counterParents {
		walk(counterPaths(), port.at(parent...))
	}
	addIngressDiscards(&counters)
	return counters, first
}

// count reads a counter. The text rounds large sizes, which would make a busy port look idle between two samples;
// but it prints discards as sizes too, and those are better rounded than lost.
func count(name, text string) (uint64, bool) {
	if n, err := strconv.ParseUint(strings.TrimSuffix(text, " Bytes"), 10, 64); err == nil {
		return n, true
	}
	n, ok := size(text)
	return uint64(n), ok && strings.Contains(name, "discard")
}

// addIngressDiscards sums the priority groups, as a group's number is not a priority.
func addIngressDiscards(counters *fabric.Counters) {
	var sum uint64
	for group := range roce.Priorities {
		for _, kind := range []string{".rx-buffer-discards", ".rx-shared-buffer-discards"} {
			n, ok := counters.Get("nvue.ingress-buffer-stats." + strconv.Itoa(group) + kind)
			if !ok {
				return
			}
			sum += n
		}
	}
	counters.Add("nvue.ingress-buffer-stats.all-discards", sum)
}
