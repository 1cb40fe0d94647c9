package onyx

import (
	"fmt"
	"strconv"

	"rocectl/internal/read/nos"
)

// lanesBySplit gives the ports that each module type makes.
var lanesBySplit = map[string]int{"qsfp-split-2": 2, "qsfp-split-4": 4, "qsfp-split-8": 8}

// expand lists the interfaces of a command; lanes says which modules are split. It is empty for other kinds of interface.
func expand(c command, lanes map[int]int) (names []string, ok bool) {
	switch c.kind {
	case "ethernet":
		return expandPorts(c.span, lanes)
	case "port-channel", "mlag-port-channel":
		first, last, ok := nos.Range(c.span, maxBond)
		if !ok || last-first >= maxModule {
			return nil, false
		}
		for n := first; n <= last; n++ {
			names = append(names, fmt.Sprintf("%s %d", c.kind, n))
		}
	}
	return names, true
}

// bounds reads 1/1, 1/1/2 or a range of either. A lane of 0 is a whole module.
func bounds(span string) (first, firstLane, last, lastLane int, ok bool) {
	match := portRange.FindStringSubmatch(span)
	if match == nil {
		return 0, 0, 0, 0, false
	}
	if match[3] == "" {
		match[3], match[4] = match[1], match[2]
	}
	var n [5]int
	for i := 1; i < len(n); i++ {
		n[i], _ = strconv.Atoi(match[i]) // an absent lane is 0, and too large a number is the largest int
	}
	return n[1], n[2], n[3], n[4], n[1] <= n[3] && n[3] <= maxModule && max(n[2], n[4]) <= maxLanes
}

func expandPorts(span string, lanes map[int]int) (names []string, ok bool) {
	first, firstLane, last, lastLane, ok := bounds(span)
	for module := first; ok && module <= last; module++ {
		from, to := 1, lanes[module]
		if module == first {
			from, to = max(firstLane, 1), max(to, firstLane)
		}
		if module == last && lastLane > 0 {
			to = lastLane
		}
		if to == 0 {
			names = append(names, fmt.Sprintf("ethernet 1/%d", module))
		}
		for lane := from; lane <= to; lane++ {
			names = append(names, fmt.Sprintf("ethernet 1/%d/%d", module, lane))
		}
	}
	return names, ok
}

// splitModules gives the lanes of each module that is split by module-type, or that a command names a lane of.
func splitModules(commands []command) map[int]int {
	lanes := map[int]int{}
	for _, c := range commands {
		first, firstLane, last, lastLane, ok := bounds(c.span)
		if !ok || c.kind != "ethernet" {
			continue
		}
		lanes[first], lanes[last] = max(lanes[first], firstLane), max(lanes[last], lastLane)
		for module := first; c.is("module-type") && module <= last; module++ {
			lanes[module] = max(lanes[module], lanesBySplit[c.word(1)])
		}
	}
	return lanes
}
