package page

import (
	"fmt"
	"slices"
)

// Graph is devices in tiers, the hosts' tier first, and the links between them.
type Graph struct {
	Tiers [][]*Node
	Links []*Link // later ones are drawn on top
}

// Node is a device, or several that are alike.
type Node struct {
	State        State
	Name, Detail string
	X, Y, Width  int // set by Graph.Place
}

// LinkKind says how a link is drawn.
type LinkKind string

// The kinds of link.
const (
	Cable  LinkKind = "cable"
	Faulty LinkKind = "faulty"
	Pause  LinkKind = "pause" // From pauses To
)

// Link is the cables between two nodes.
type Link struct {
	From, To *Node
	Kind     LinkKind
	Title    string
}

// Sizes in a graph, in pixels.
const (
	graphWidth  = 1100
	nodeHeight  = 46
	tierHeight  = 124
	nodeGap     = 12
	narrowNode  = 110
	wideNode    = 250
	letterWidth = 7
	sideArc     = 40 // by which a link within a tier hangs below it
)

// Place gives each node its position, and returns the drawing's view box.
func (g *Graph) Place() string {
	width := graphWidth
	for _, tier := range g.Tiers {
		width = max(width, len(tier)*(narrowNode+nodeGap))
	}
	for i, tier := range g.Tiers {
		for j, n := range tier {
			pitch := min(width/len(tier), 3*wideNode/2)
			n.Width = min(pitch-nodeGap, wideNode)
			n.X, n.Y = (width-pitch*len(tier))/2+j*pitch+(pitch-n.Width)/2, 2+(len(g.Tiers)-1-i)*tierHeight
		}
	}
	height := (len(g.Tiers)-1)*tierHeight + nodeHeight + 4
	if slices.ContainsFunc(g.Links, func(l *Link) bool { return l.From.Y == l.To.Y }) {
		height += sideArc
	}
	return fmt.Sprintf("0 0 %d %d", width, height)
}

// Has reports whether any link is of a kind.
func (g *Graph) Has(kind LinkKind) bool {
	return slices.ContainsFunc(g.Links, func(l *Link) bool { return l.Kind == kind })
}

// Fit cuts text to the node's width.
func (n *Node) Fit(text string) string {
	if letters, room := []rune(text), (n.Width-20)/letterWidth; len(letters) > room {
		return string(letters[:room-1]) + "…"
	}
	return text
}

// Path returns the link's curve. Pauses run beside the cable, one side for each direction.
func (l *Link) Path() string {
	x1, y1, x2, y2 := l.From.X+l.From.Width/2, l.From.Y, l.To.X+l.To.Width/2, l.To.Y
	shift := 0
	if l.Kind == Pause {
		if shift = 14; y1 < y2 || y1 == y2 && x1 < x2 {
			shift = -shift
		}
	}
	switch x1, x2 = x1+shift, x2+shift; {
	case y1 == y2:
		y1 += nodeHeight
		return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1, y1+sideArc, x2, y1+sideArc, x2, y1)
	case y1 < y2:
		y1 += nodeHeight
	default:
		y2 += nodeHeight
	}
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1, (y1+y2)/2, x2, (y1+y2)/2, x2, y2)
}
