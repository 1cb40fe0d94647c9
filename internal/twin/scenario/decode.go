package scenario

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const maxDepth = 32

// lineError is a fault at a line of the file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return e.err.Error() }
func (e *lineError) Unwrap() error { return e.err }

// at gives err the line of a node, unless it has one.
func at(node ast.Node, err error) error {
	if _, placed := errors.AsType[*lineError](err); err == nil || placed {
		return err
	}
	return &lineError{node.GetToken().Position.Line, err}
}

// parseYAML returns the body of a single document.
func parseYAML(text string) (ast.Node, error) {
	tokens := lexer.Tokenize(text)
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, &lineError{syntax.GetToken().Position.Line, errors.New(syntax.GetMessage())}
	} else if err != nil {
		return nil, err
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil })
	if len(docs) != 1 {
		return nil, fmt.Errorf("want one YAML document, and found %d", len(docs))
	}
	return docs[0].Body, nil
}

// checkTokens refuses, before parsing, what could make a small file costly.
func checkTokens(tokens token.Tokens) error {
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.AnchorType, token.AliasType, token.TagType:
			return &lineError{t.Position.Line, errors.New("YAML anchors, aliases and tags are not read: use variants or overrides")}
		}
		indented := depth == 0 && (t.Type == token.SequenceEntryType || t.Type == token.MappingValueType || t.Type == token.MappingKeyType)
		if depth > maxDepth || indented && t.Position.Column > 8*maxDepth {
			return &lineError{t.Position.Line, fmt.Errorf("nested more than %d deep", maxDepth)}
		}
	}
	return nil
}

// overlay writes what a node states onto v and leaves the rest of v alone, which is how profiles, variants
// and overrides stack. A key may be a dotted path, with numbers for the items of a list.
func overlay(node ast.Node, v reflect.Value) error { return at(node, overlayValue(node, v)) }

func overlayValue(node ast.Node, v reflect.Value) error {
	switch v.Addr().Interface().(type) {
	case *ast.Node:
		v.Set(reflect.ValueOf(node))
		return nil
	case encoding.TextUnmarshaler, yaml.InterfaceUnmarshaler:
		return overlayText(node, v)
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return overlayValue(node, v.Elem())
	case reflect.Struct:
		return eachEntry(node, func(entry *ast.MappingValueNode) error { return overlayPath(keyOf(entry), entry.Value, v) })
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		return eachEntry(node, func(entry *ast.MappingValueNode) error {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			err := errors.Join(overlay(entry.Key, key), overlay(entry.Value, value))
			v.SetMapIndex(key, value)
			return err
		})
	case reflect.Slice:
		return overlayList(node, v)
	default:
		return overlayScalar(node, v)
	}
}

func overlayList(node ast.Node, v reflect.Value) error {
	list, ok := node.(*ast.SequenceNode)
	if !ok {
		return errors.New("want a list")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(list.Values), len(list.Values)))
	for i, item := range list.Values {
		if err := overlay(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func eachEntry(node ast.Node, visit func(*ast.MappingValueNode) error) error {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return at(node, errors.New("want keys and values"))
	}
	for _, entry := range mapping.Values {
		if err := visit(entry); err != nil {
			return at(entry.Key, err)
		}
	}
	return nil
}

func keyOf(entry *ast.MappingValueNode) string { return entry.Key.GetToken().Value }

func overlayPath(path string, node ast.Node, v reflect.Value) error {
	for key := range strings.SplitSeq(path, ".") {
		var err error
		if v, err = child(v, key); err != nil {
			return err
		}
	}
	if err := overlay(node, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func child(v reflect.Value, key string) (reflect.Value, error) {
	switch v.Kind() {
	case reflect.Slice:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < v.Len() {
			return v.Index(i), nil
		}
		return v, fmt.Errorf("no item %q in a list of %d, counted from 0", key, v.Len())
	case reflect.Struct:
		fields := map[string][]int{}
		for _, f := range reflect.VisibleFields(v.Type()) {
			if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name != "" {
				fields[name] = f.Index
			}
		}
		if index, known := fields[key]; known {
			return v.FieldByIndex(index), nil
		}
		return v, fmt.Errorf("unknown key %q: the keys here are %s", key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
	default:
		return v, fmt.Errorf("%q is below a value that can only be given whole", key)
	}
}

// textOf returns a scalar as it was written, or a list of them joined by commas.
func textOf(node ast.Node) (string, error) {
	switch n := node.(type) {
	case *ast.NullNode:
		return "", errors.New("the value is missing")
	case *ast.LiteralNode:
		return strings.TrimSpace(n.Value.Value), nil
	case ast.ScalarNode:
		return n.GetToken().Value, nil
	case *ast.SequenceNode:
		items := make([]string, len(n.Values))
		for i, item := range n.Values {
			var err error
			if items[i], err = textOf(item); err != nil {
				return "", err
			}
		}
		return strings.Join(items, ","), nil
	default:
		return "", errors.New("want a single value")
	}
}

func overlayText(node ast.Node, v reflect.Value) error {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		text, err := textOf(node)
		if err != nil {
			return err
		}
		return u.UnmarshalText([]byte(text))
	}
	return yaml.NodeToValue(node, v.Addr().Interface())
}

// overlayScalar is stricter than the YAML library, which would round 1.5 to 1 and read null as 0.
func overlayScalar(node ast.Node, v reflect.Value) error {
	text, err := textOf(node)
	if err != nil {
		return err
	}
	want := "a whole number in range"
	switch {
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		b, bad := strconv.ParseBool(text)
		v.SetBool(b)
		want, err = "true or false", bad
	case v.CanFloat():
		f, bad := strconv.ParseFloat(text, 64)
		v.SetFloat(f)
		want, err = "a number", bad
	case v.CanInt():
		n, bad := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		err = bad
	default:
		n, bad := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		err = bad
	}
	if err != nil {
		return fmt.Errorf("%q is not %s", text, want)
	}
	return nil
}
