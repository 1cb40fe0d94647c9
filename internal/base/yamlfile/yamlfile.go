// Package yamlfile decodes the YAML files that users write, so that every mistake is named with its line.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file.
const (
	MaxSize   = 1 << 20
	MaxDepth  = 32
	MaxValues = 1 << 20 // after aliases are expanded
)

// File knows the line of each value that was decoded from it.
type File struct {
	Name     string
	lines    map[any]int
	anchors  map[string]ast.Node
	values   int
	layering bool // keys may be dotted paths
}

// Decode decodes one document, by the fields' json tags. An unknown key is an error.
func Decode(name string, r io.Reader, into any) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxSize>>20)
	}
	f := &File{Name: name, lines: map[any]int{}, anchors: map[string]ast.Node{}}
	body, err := f.parse(strings.ReplaceAll(string(data), "\r\n", "\n"))
	if err != nil {
		return nil, err
	}
	return f, f.decode(body, reflect.ValueOf(into).Elem(), "the file", 0)
}

func (f *File) parse(text string) (ast.Node, error) {
	tokens := lexer.Tokenize(text)
	if err := f.checkDepth(tokens); err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		return nil, f.errorAt(syntax.GetToken().Position.Line, "not valid YAML: %s (quote a hostlist that stands inside {} or [])", syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	var body ast.Node
	for _, doc := range parsed.Docs {
		if doc.Body != nil && body != nil {
			return nil, f.errorAt(line(doc.Body), "a second document begins here; the file must hold one")
		} else if doc.Body != nil {
			body = doc.Body
		}
	}
	if body == nil {
		return nil, f.errorAt(1, "the file is empty")
	}
	return body, nil
}

// checkDepth refuses deep nesting before the parser, which recurses, meets it.
func (f *File) checkDepth(tokens token.Tokens) error {
	brackets := 0
	var columns []int
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			column := t.Position.Column
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			if brackets == 0 {
				at, _ := slices.BinarySearch(columns, column)
				columns = append(columns[:at], column)
			}
		}
		if brackets+len(columns) > MaxDepth {
			return f.errorAt(t.Position.Line, "nested deeper than the limit of %d", MaxDepth)
		}
	}
	return nil
}

// Errorf returns an error at the line of a decoded value, given by its address.
func (f *File) Errorf(value any, format string, args ...any) error {
	return f.errorAt(max(f.lines[value], 1), format, args...)
}

func (f *File) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.Name, line, fmt.Errorf(format, args...))
}

func line(n ast.Node) int { return n.GetToken().Position.Line }
