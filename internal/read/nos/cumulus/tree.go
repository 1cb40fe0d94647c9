package cumulus

import (
	"cmp"
	"slices"
	"strconv"

	"rocectl/internal/model/fabric"
	"rocectl/internal/read/block"
)

// statement is a path through NVUE's tree. A value is its last word, as in "nv set".
type statement struct {
	words []string
	line  block.Line // holds nothing but the statement, so it is safe in an origin
	unset bool
}

// node is a word of the tree. Its methods accept nil, which is absent.
type node struct {
	word     string
	line     block.Line
	children []*node
	byWord   map[string]*node // the children, once they are too many to search
	value    *node            // the child set last
}

func plant(statements []statement) *node {
	root := new(node)
	for _, s := range statements {
		root.put(s.words, s.line)
	}
	return root
}

func plantJSON(document *block.Node) *node {
	root := new(node)
	root.graft(document, new(nursery))
	return root
}

// nursery allocates nodes many at a time, as the counters of one switch take thousands.
type nursery []node

func (s *nursery) node() *node {
	if len(*s) == 0 {
		*s = make(nursery, 128)
	}
	n := &(*s)[0]
	*s = (*s)[1:]
	return n
}

// graft adds a JSON value, as planting its statements would.
func (n *node) graft(from *block.Node, spare *nursery) {
	leaf := from
	for len(leaf.Children) > 0 {
		leaf = leaf.Children[0]
	}
	if from.Key != "" {
		n = n.add(from.Key, block.Line{Number: leaf.Number}, spare.node)
	}
	if from.Value != "" {
		n = n.add(from.Value, block.Line{}, spare.node)
	}
	if leaf == from {
		n.line = from.Line()
	}
	n.children = slices.Grow(n.children, len(from.Children))
	for _, child := range from.Children {
		n.graft(child, spare)
	}
}

func (n *node) put(words []string, at block.Line) {
	for _, word := range words {
		n = n.add(word, at, func() *node { return new(node) })
	}
	n.line = at
}

// add returns the child with a word, which is new at the given line if there was none.
func (n *node) add(word string, at block.Line, allocate func() *node) *node {
	const searched = 12
	if n.value = n.child(word); n.value != nil {
		return n.value
	}
	n.value = allocate()
	n.value.word, n.value.line = word, at
	if n.children = append(n.children, n.value); n.byWord == nil && len(n.children) > searched {
		n.byWord = map[string]*node{}
		for _, child := range n.children {
			n.byWord[child.word] = child
		}
	} else if n.byWord != nil {
		n.byWord[word] = n.value
	}
	return n.value
}

func (n *node) child(word string) *node {
	if n.byWord != nil {
		return n.byWord[word]
	}
	for _, child := range n.children {
		if child.word == word {
			return child
		}
	}
	return nil
}

func (n *node) remove(words []string) {
	last := len(words) - 1
	parent, gone := n.at(words[:last]...), n.at(words...)
	if gone == nil {
		return
	}
	if parent.value == gone {
		parent.value = nil
	}
	parent.children = slices.DeleteFunc(slices.Clone(parent.children), func(child *node) bool { return child == gone })
	delete(parent.byWord, gone.word)
}

func (n *node) at(words ...string) *node {
	for _, word := range words {
		if n == nil {
			break
		}
		n = n.child(word)
	}
	return n
}

// get returns the value of the setting at a path.
func (n *node) get(words ...string) *node {
	if n = n.at(words...); n == nil {
		return nil
	}
	return n.value
}

// all returns the children in the order of their lines. The result must not be changed.
func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	byLine := func(a, b *node) int {
		if a.line.Number != b.line.Number {
			return a.line.Number - b.line.Number
		}
		return fabric.CompareNames(a.word, b.word)
	}
	if slices.IsSortedFunc(n.children, byLine) {
		return slices.Clip(n.children)
	}
	return slices.SortedFunc(slices.Values(n.children), byLine)
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.word
}

func (n *node) number() (int, bool) {
	v, err := strconv.ParseUint(n.text(), 10, 31)
	return int(v), err == nil
}

// NVUE has spelled its switches in several ways, and one release may mix them.
var (
	onWords  = []string{"on", "enable", "enabled", "yes", "true"}
	offWords = []string{"off", "disable", "disabled", "no", "false"}
)

func (n *node) on() bool  { return slices.Contains(onWords, n.text()) }
func (n *node) off() bool { return slices.Contains(offWords, n.text()) }

// state returns a feature's switch, which is "enable" up to 5.14 and "state" since.
func (n *node) state() *node { return cmp.Or(n.get("state"), n.get("enable")) }
