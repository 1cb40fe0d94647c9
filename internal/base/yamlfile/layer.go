package yamlfile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"rocectl/internal/base/spell"
)

// Layer is a part of a file that is decoded later, onto values that already hold something.
// Within it a key may be a dotted path, with numbers for the items of a list.
type Layer struct {
	Key  string // if it came from Entries
	file *File
	node ast.Node
}

// IsZero reports whether the file said nothing here.
func (l Layer) IsZero() bool { return l.node == nil }

// String gives the layer as it was written.
func (l Layer) String() string {
	if l.IsZero() {
		return ""
	}
	return strings.TrimSpace(l.node.String())
}

// Errorf returns an error at the layer's line.
func (l Layer) Errorf(format string, args ...any) error {
	return l.file.errorAt(line(l.node), format, args...)
}

// Apply writes what the layer states at a dotted path below into, or onto into itself if the path is empty.
func (l Layer) Apply(path string, into any) error {
	if l.IsZero() {
		return nil
	}
	v := reflect.ValueOf(into).Elem()
	l.file.layering = true
	if path == "" {
		return l.file.decode(l.node, v, "this part", 0)
	}
	v, err := follow(v, path)
	if err != nil {
		return l.Errorf("%w", err)
	}
	return l.file.decode(l.node, v, path, 0)
}

// Entries returns the values of a mapping in the order written.
func (l Layer) Entries() ([]Layer, error) {
	if l.IsZero() {
		return nil, nil
	}
	mapping, ok := l.node.(*ast.MappingNode)
	if !ok {
		return nil, l.Errorf("expected keys with values")
	}
	entries := make([]Layer, len(mapping.Values))
	for i, pair := range mapping.Values {
		entries[i] = Layer{pair.Key.GetToken().Value, l.file, pair.Value}
	}
	return entries, nil
}

func follow(v reflect.Value, path string) (reflect.Value, error) {
	for key := range strings.SplitSeq(path, ".") {
		if v.Kind() == reflect.Slice {
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= v.Len() {
				return v, fmt.Errorf("%s: no item %q in a list of %d, counted from 0", path, key, v.Len())
			}
			v = v.Index(i)
			continue
		}
		var known map[string]reflect.Value
		if v.Kind() == reflect.Struct {
			known = fields(v)
		}
		if len(known) == 0 {
			return v, fmt.Errorf("%s: %q lies within a value that must be given whole", path, key)
		}
		if v = known[key]; !v.IsValid() {
			return v, fmt.Errorf("unknown key %q; did you mean %q?", key, spell.Nearest(key, slices.Sorted(maps.Keys(known))))
		}
	}
	return v, nil
}
