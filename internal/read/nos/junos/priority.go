package junos

import (
	"cmp"
	"slices"

	"rocectl/internal/model/fabric"
	"rocectl/internal/model/roce"
)

// points returns the code points that the classifiers of a field send to each class, in ascending order.
func (c *config) points(field string) map[*class][]int {
	points := map[*class][]int{}
	for _, name := range fabric.SortedNames(c.sections["classifiers"].under(field).named()) {
		for point, class := range c.classifier(field, name, 0).classes {
			points[class] = append(points[class], point)
			slices.Sort(points[class])
		}
	}
	return points
}

// assignPriorities numbers the classes for the whole switch, so that one port's classifier leads to another's queue.
// What ties a class to an 802.1p priority decides first. The rest take a number that nothing pauses.
func (c *config) assignPriorities() {
	dscps, pcps := c.points(dscpField), c.points(pcpField)
	var paused roce.PrioritySet
	var pausedBy [maxQueue + 1]roce.PrioritySet // the priorities whose pause frames stop each queue
	for _, p := range c.profiles {
		paused |= p.priorities
		for queue, by := range p.pausedBy {
			pausedBy[queue] |= by
		}
	}
	tagged := func(k *class) (set roce.PrioritySet) {
		for _, pcp := range pcps[k] {
			set |= roce.SetOf(roce.Priority(pcp))
		}
		return set
	}
	used := func(k *class) bool { return len(dscps[k])+len(pcps[k]) > 0 }
	own := func(k *class) roce.PrioritySet { return roce.SetOf(roce.Priority(k.queue)) }
	// Without an output profile, priorities 3 and 4 pause queues 3 and 4.
	byQueue := func(k *class) roce.PrioritySet { return only(k.noLoss, own(k)&roce.SetOf(3, 4)) }
	choices := []func(*class) roce.PrioritySet{
		func(k *class) roce.PrioritySet { return only(k.stated, roce.SetOf(k.priority)) },
		func(k *class) roce.PrioritySet { return only(k.noLoss, tagged(k)&paused) },
		func(k *class) roce.PrioritySet { return only(used(k) && k.noLoss, pausedBy[k.queue]) },
		tagged,
		func(k *class) roce.PrioritySet { return only(used(k), cmp.Or(pausedBy[k.queue]&^paused, byQueue(k))) },
		func(k *class) (set roce.PrioritySet) {
			for _, d := range dscps[k] {
				set |= roce.SetOf(roce.Priority(d >> 3))
			}
			return set &^ paused
		},
		func(k *class) roce.PrioritySet { return only(used(k) || k == c.fallback, own(k)&^paused) },
		func(k *class) roce.PrioritySet { return only(used(k) || k == c.fallback, ^paused) },
		func(k *class) roce.PrioritySet { return cmp.Or(byQueue(k), own(k)&^paused) },
		func(*class) roce.PrioritySet { return ^paused },
	}
	var classes []*class
	for _, name := range fabric.SortedNames(c.classes) {
		if k := c.classes[name]; k != nil && k.queue < queues {
			classes = append(classes, k)
		}
	}
	// A class of one code point has a better claim to DSCP/8 than a class of many.
	slices.SortStableFunc(classes, func(a, b *class) int { return len(dscps[a]) - len(dscps[b]) })
	for _, choice := range choices {
		for _, k := range classes {
			c.place(k, choice(k))
		}
	}
}

func only(condition bool, set roce.PrioritySet) roce.PrioritySet {
	if condition {
		return set
	}
	return 0
}

// place gives k the first of some priorities that is free, or held by a class that is treated alike.
func (c *config) place(k *class, among roce.PrioritySet) {
	for priority := range among.All() {
		holder := cmp.Or(c.holders[priority], k)
		if !k.placed && holder.queue == k.queue && holder.noLoss == k.noLoss && (!k.stated || k.priority == priority) {
			c.holders[priority], k.priority, k.placed = holder, priority, true
		}
	}
}
