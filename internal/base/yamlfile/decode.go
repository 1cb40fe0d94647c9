package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"rocectl/internal/base/spell"
)

// decode fills v from n. A type with UnmarshalText takes a scalar, and if it is a slice, also a list of them.
func (f *File) decode(n ast.Node, v reflect.Value, what string, depth int) error {
	if f.values++; f.values > MaxValues || depth > MaxDepth {
		return f.errorAt(line(n), "aliases or variants expand past the limit of %d values or %d levels", MaxValues, MaxDepth)
	}
	n, err := f.resolve(n)
	if err != nil || n.Type() == ast.NullType {
		return err
	}
	f.lines[v.Addr().Interface()] = line(n)
	if layer, later := v.Addr().Interface().(*Layer); later {
		*layer = Layer{file: f, node: n}
		return nil
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		return f.decode(n, v.Elem(), what, depth)
	}
	switch n := n.(type) {
	case *ast.MappingNode:
		return f.decodeMapping(n, v, what, depth)
	case *ast.SequenceNode:
		return f.decodeSequence(n, v, what, depth)
	}
	if err := decodeScalar(n, v); err != nil {
		return f.errorAt(line(n), "%s: %w", what, err)
	}
	if v.Kind() == reflect.Slice { // a hostlist
		if f.values += v.Len(); f.values > MaxValues {
			return f.errorAt(line(n), "%s expands past the limit of %d values", what, MaxValues)
		}
	}
	return nil
}

func (f *File) resolve(n ast.Node) (ast.Node, error) {
	switch n := n.(type) {
	case *ast.AnchorNode:
		value, err := f.resolve(n.Value)
		f.anchors[n.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		if value := f.anchors[n.Value.GetToken().Value]; value != nil {
			return value, nil
		}
		return nil, f.errorAt(line(n), "no anchor is named %q", n.Value.GetToken().Value)
	case *ast.TagNode:
		return nil, f.errorAt(line(n), "YAML tags are not used here")
	}
	return n, nil
}

func (f *File) decodeMapping(n *ast.MappingNode, v reflect.Value, what string, depth int) error {
	if v.Kind() != reflect.Struct && v.Kind() != reflect.Map {
		return f.errorAt(line(n), "%s: expected %s, not keys", what, expected(v))
	}
	for _, pair := range n.Values {
		var err error
		switch key := pair.Key.GetToken().Value; {
		case pair.Key.IsMergeKey():
			err = f.decode(pair.Value, v, what, depth+1)
		case v.Kind() == reflect.Map:
			index, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			if err := decodeScalar(pair.Key, index); err != nil {
				return f.errorAt(line(pair.Key), "%s: %w", what, err)
			}
			err = f.decode(pair.Value, value, key, depth+1)
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			v.SetMapIndex(index, value)
		case f.layering && strings.Contains(key, "."):
			var target reflect.Value
			if target, err = follow(v, key); err != nil {
				return f.errorAt(line(pair.Key), "%w", err)
			}
			err = f.decode(pair.Value, target, key, depth+1)
		default:
			known := fields(v)
			if !known[key].IsValid() {
				return f.errorAt(line(pair.Key), "unknown key %q; did you mean %q?", key, spell.Nearest(key, slices.Sorted(maps.Keys(known))))
			}
			err = f.decode(pair.Value, known[key], key, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fields(v reflect.Value) map[string]reflect.Value {
	known := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(v.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			known[name] = v.FieldByIndex(field.Index)
		}
	}
	return known
}

func (f *File) decodeSequence(n *ast.SequenceNode, v reflect.Value, what string, depth int) error {
	if v.Kind() != reflect.Slice {
		return f.errorAt(line(n), "%s: expected %s, not a list", what, expected(v))
	}
	if _, isText := v.Addr().Interface().(encoding.TextUnmarshaler); isText {
		for _, item := range n.Values {
			part := reflect.New(v.Type()).Elem()
			if err := f.decode(item, part, what, depth+1); err != nil {
				return err
			}
			v.Set(reflect.AppendSlice(v, part))
		}
		return nil
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Values), len(n.Values)))
	for i, item := range n.Values {
		if err := f.decode(item, v.Index(i), what, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func decodeScalar(n ast.Node, v reflect.Value) error {
	text := n.GetToken().Value
	if literal, ok := n.(*ast.LiteralNode); ok {
		text = strings.TrimSpace(literal.Value.Value)
	}
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case yaml.InterfaceUnmarshaler:
		return target.UnmarshalYAML(func(into any) error { return decodeScalar(n, reflect.ValueOf(into).Elem()) })
	}
	if v.Kind() == reflect.String {
		v.SetString(text)
		return nil
	}
	if _, whole := n.(*ast.IntegerNode); whole && len(text) > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9' {
		return fmt.Errorf("write %.40q without its leading zero, which YAML takes for octal", text)
	}
	if _, fraction := n.(*ast.FloatNode); fraction && !v.CanFloat() || yaml.NodeToValue(n, v.Addr().Interface()) != nil {
		return errors.New("expected " + expected(v) + fmt.Sprintf(", not %.40q", text))
	}
	return nil
}

func expected(v reflect.Value) string {
	switch {
	case v.CanInt() || v.CanUint():
		return "a whole number in range"
	case v.CanFloat():
		return "a number"
	case v.Kind() == reflect.Bool:
		return "true or false"
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Map:
		return "keys with values"
	case v.Kind() == reflect.Slice:
		return "a list"
	}
	return "one value"
}
