package junos

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"rocectl/internal/model/fabric"
)

const (
	maxInherited = 1 << 19 // statements that groups and ranges may expand to
	maxRange     = 4096    // ports in one member or member-range
	maxPasses    = 4       // as a group may apply another, or add what another's wildcard matches
)

var errTooMany = fmt.Errorf("groups and interface ranges expand to more than %d statements", maxInherited)

// level is a node of the configured hierarchy, against which wildcards match.
type level struct {
	below           map[string]*level
	applied, except []string
}

func hierarchy(z stanza) *level {
	root := new(level)
	for _, s := range z {
		at := root
		for i, word := range s.words {
			if word == "apply-groups" {
				at.applied = append(at.applied, s.words[i+1:]...)
				break
			}
			if word == "apply-groups-except" {
				at.except = append(at.except, s.words[i+1:]...)
				break
			}
			if at.below == nil {
				at.below = map[string]*level{}
			}
			if at.below[word] == nil {
				at.below[word] = new(level)
			}
			at = at.below[word]
		}
	}
	return root
}

// inherit expands groups and interface ranges, weakest first: groups, then ranges, then what is written in place.
func inherit(z stanza) (stanza, error) {
	groups := z.under("groups").named()
	local := slices.DeleteFunc(slices.Clone(z), func(s statement) bool { return s.word(0) == "groups" })
	all := local
	for range maxPasses {
		inherited, err := fromGroups(groups, all)
		if err != nil {
			return nil, err
		}
		ranged, err := fromRanges(all.under("interfaces"))
		if err != nil {
			return nil, err
		}
		before := len(all)
		if all = slices.Concat(inherited, ranged, local); len(all) == before {
			break
		}
	}
	return all, nil
}

// heir is a group's statement at one place. A group applied deeper wins, then the one listed first.
type heir struct {
	statement
	depth, position int
}

type expansion struct {
	group string
	heirs []heir
	steps int
}

func fromGroups(groups map[string]stanza, config stanza) (stanza, error) {
	if len(groups) == 0 {
		return nil, nil
	}
	root := hierarchy(config)
	var e expansion
	for _, e.group = range fabric.SortedNames(groups) {
		for _, s := range groups[e.group] {
			if e.walk(root, heir{s, -1, 0}, 0); len(e.heirs) > maxInherited || e.steps > maxInherited*maxDepth {
				return nil, errTooMany
			}
		}
	}
	slices.SortStableFunc(e.heirs, func(a, b heir) int { return cmp.Or(a.depth-b.depth, b.position-a.position) })
	inherited := make(stanza, len(e.heirs))
	for i, h := range e.heirs {
		inherited[i] = h.statement
	}
	return inherited, nil
}

// walk follows h down from its word i. A wildcard matches only what is configured; a plain word creates its level.
func (e *expansion) walk(at *level, h heir, i int) {
	at = cmp.Or(at, new(level))
	if position := slices.Index(at.applied, e.group); position >= 0 {
		h.depth, h.position = i, position
	}
	if slices.Contains(at.except, e.group) {
		h.depth = -1
	}
	pattern, wild := strings.CutPrefix(h.word(i), "<")
	switch {
	case i == len(h.words):
		if h.depth >= 0 {
			e.heirs = append(e.heirs, h)
		}
	case !wild || !strings.HasSuffix(pattern, ">"):
		e.walk(at.below[h.words[i]], h, i+1)
	default:
		e.steps += len(at.below)
		for _, word := range slices.Sorted(maps.Keys(at.below)) {
			if matches(strings.TrimSuffix(pattern, ">"), word) {
				h.words = slices.Clone(h.words)
				h.words[i] = word
				e.walk(at.below[word], h, i+1)
			}
		}
	}
}

// matches applies a shell pattern in which * also spans slashes.
func matches(pattern, name string) bool {
	flat := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	ok, _ := path.Match(strings.ReplaceAll(flat(pattern), "[!", "[^"), flat(name))
	return ok
}
