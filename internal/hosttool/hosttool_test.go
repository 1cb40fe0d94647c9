package hosttool

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rocectl/internal/fabric"
	"rocectl/internal/source"
)

// facts holds each value of a resolved device under its path in the snapshot format, as "rdma.mlx5_0/1.up".
// Problems are under "problem".
type facts map[string]string

func block(name, command, text string) *source.Block {
	words, _, piped := strings.Cut(command, " | ")
	b := source.FromText(name, text, strings.Fields(words)...)
	if b.Filtered, b.Cut = piped, b.Cut && text != ""; command == "" {
		b.Command = nil
	} else {
		b.Prompt = source.Line{Number: 1, Text: "$ " + command}
	}
	return b
}

func resolve(tb testing.TB, e *fabric.Evidence) facts {
	tb.Helper()
	got := facts{}
	for _, d := range fabric.Resolve(e).Devices {
		data, err := json.Marshal(d)
		if err != nil {
			tb.Fatal(err)
		}
		var tree map[string]any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&tree); err != nil {
			tb.Fatal(err)
		}
		delete(tree, "name")
		got.add("", tree)
	}
	for _, p := range e.Problems {
		got["problem"] = string(p.Kind)
	}
	return got
}

func (f facts) add(path string, node any) {
	switch node := node.(type) {
	case map[string]any:
		if _, isFact := node["origin"]; isFact && len(node) == 1 {
			f[path] = "0" // the format leaves out a value that is zero or false
		}
		for key, child := range node {
			switch key {
			case "origin":
			case "value", "status", "counters", "entries":
				f.add(path, child)
			default:
				f.add(strings.TrimPrefix(path+"."+key, "."), child)
			}
		}
	case []any:
		for i, child := range node {
			key := strconv.Itoa(i)
			if gid, ok := child.(map[string]any); ok && gid["index"] != nil {
				key = fmt.Sprint(gid["index"])
				delete(gid, "index")
			}
			f.add(path+"."+key, child)
		}
	default:
		f[path] = fmt.Sprint(node)
	}
}

func (f facts) String() string {
	var lines []string
	for _, path := range slices.SortedFunc(maps.Keys(f), fabric.CompareNames) {
		lines = append(lines, path+" = "+f[path])
	}
	return strings.Join(lines, "\n")
}

// check asserts lines of "path = value". The value "-" says that the path is unknown.
// A problem must be among them if there is one.
func (f facts) check(t *testing.T, want string) {
	t.Helper()
	if !strings.Contains(want, "problem = ") {
		want += "\nproblem = -"
	}
	for line := range strings.Lines(want) {
		path, value, ok := strings.Cut(strings.TrimSpace(line), " = ")
		if !ok && path != "" {
			t.Fatalf("%q is not an expectation", line)
		}
		if got, known := f[path]; ok && (known == (value == "-") || known && got != value) {
			t.Errorf("%s = %q, want %s", path, got, value)
		}
	}
	if t.Failed() && len(f) < 200 {
		t.Logf("all facts:\n%s", f)
	}
}
