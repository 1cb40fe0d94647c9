package fabric

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// GID is one occupied slot of a port's GID table.
type GID struct {
	Index   int         `json:"index"`
	Addr    netip.Addr  `json:"addr"`             // IPv4 for ::ffff:a.b.c.d
	Version RoCEVersion `json:"version,omitzero"` // 0 if the source does not say
	Netdev  string      `json:"netdev,omitzero"`
	Origin  *Origin     `json:"origin"`
}

// LinkLocal reports whether the address is in fe80::/10 or 169.254/16, which no router forwards.
func (g GID) LinkLocal() bool { return g.Addr.IsLinkLocalUnicast() }

// Routable reports whether g is a RoCE v2 entry that can cross a router.
func (g GID) Routable() bool { return g.Version == 2 && !g.LinkLocal() }

func (g GID) String() string {
	return strings.TrimSpace(fmt.Sprintf("%d=%s v%d %s", g.Index, g.Addr, g.Version, g.Netdev))
}

// GIDTable lists occupied slots by rising index.
type GIDTable struct {
	Entries []GID `json:"entries,omitzero"`
	// Complete says that a slot not listed is empty, rather than cut off or filtered out.
	Complete bool `json:"complete,omitzero"`
}

// Put adds or replaces the entry at g.Index.
func (t *GIDTable) Put(g GID) {
	g.Addr = g.Addr.Unmap()
	if i, found := t.search(g.Index); found {
		t.Entries[i] = g
	} else {
		t.Entries = slices.Insert(t.Entries, i, g)
	}
}

// At returns the entry at index, if it is listed.
func (t GIDTable) At(index int) (GID, bool) {
	if i, found := t.search(index); found {
		return t.Entries[i], true
	}
	return GID{}, false
}

func (t GIDTable) search(index int) (int, bool) {
	return slices.BinarySearchFunc(t.Entries, index, func(g GID, index int) int { return g.Index - index })
}

// Best returns the entry that should be used: the first routable one, IPv4 before IPv6.
func (t GIDTable) Best() (best GID, found bool) {
	for _, g := range t.Entries {
		if g.Routable() && (!found || g.Addr.Is4() && !best.Addr.Is4()) {
			best, found = g, true
		}
	}
	return best, found
}

func (t GIDTable) String() string { return strings.Trim(fmt.Sprint(t.Entries), "[]") }

func (t GIDTable) union(other GIDTable, newer bool) (GIDTable, bool) {
	if newer && other.Complete {
		return other, true
	}
	joined := GIDTable{Entries: slices.Clone(t.Entries), Complete: t.Complete || other.Complete}
	agree := true
	for _, theirs := range other.Entries {
		mine, listed := t.At(theirs.Index)
		if listed && mine.Addr == theirs.Addr {
			theirs.Netdev, theirs.Version = cmp.Or(theirs.Netdev, mine.Netdev), cmp.Or(theirs.Version, mine.Version)
			agree = agree && (mine.Version == 0 || mine.Version == theirs.Version)
		} else if listed || t.Complete {
			agree = false
		}
		joined.Put(theirs)
	}
	return joined, agree && (!other.Complete || len(joined.Entries) == len(other.Entries))
}
