// Package factpath lets tests assert facts by their path in the snapshot format, as "rdma.mlx5_0/1.up = true".
package factpath

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rocectl/internal/model/fabric"
)

// Facts holds values by path. The format leaves out a value that is zero or false; here it is "0".
type Facts map[string]string

// OfDevice returns the facts of one device.
func OfDevice(tb testing.TB, d *fabric.Device) Facts {
	tb.Helper()
	f := Facts{}
	f.add("", tree(tb, d))
	delete(f, "name")
	return f
}

// OfSnapshot returns the facts of every device, benchmark and problem. With several devices, a path begins with
// "name:". The names themselves are under "devices", and the kinds of problem under "problem".
func OfSnapshot(tb testing.TB, s *fabric.Snapshot) Facts {
	tb.Helper()
	f := Facts{}
	var names, problems []string
	for _, d := range s.Devices {
		names = append(names, d.Name)
		for path, value := range OfDevice(tb, d) {
			if len(s.Devices) > 1 {
				path = d.Name + ":" + path
			}
			f[path] = value
		}
	}
	f.add("benchmarks", tree(tb, s.Benchmarks))
	for _, p := range s.Problems {
		problems = append(problems, string(p.Kind))
	}
	slices.Sort(problems)
	for path, words := range map[string][]string{"devices": names, "problem": slices.Compact(problems)} {
		if text := strings.TrimSpace(strings.Join(words, " ")); text != "" {
			f[path] = text
		}
	}
	return f
}

func tree[T any](tb testing.TB, value T) (node any) {
	tb.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		tb.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&node); err != nil {
		tb.Fatal(err)
	}
	return node
}

func (f Facts) add(path string, node any) {
	switch node := node.(type) {
	case nil:
	case map[string]any:
		if _, isFact := node["origin"]; isFact && len(node) == 1 {
			f[path] = "0"
		}
		for key, child := range node {
			_, isNumber := child.(json.Number)
			switch {
			case key == "origin":
			case key == "value" || key == "counters" || key == "entries" || key == "status" && !isNumber:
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

func (f Facts) String() string {
	var lines []string
	for _, path := range fabric.SortedNames(f) {
		lines = append(lines, path+" = "+f[path])
	}
	return strings.Join(lines, "\n")
}

// Check asserts lines of "path = value", and fails if there is a problem that they do not mention.
// The value "-" says that the path is unknown. A path with "*" for any text takes a count, "3 x", or "3 x value".
func (f Facts) Check(tb testing.TB, want string) {
	tb.Helper()
	if !strings.Contains(want, "problem = ") {
		want += "\nproblem = -"
	}
	for line := range strings.Lines(want) {
		path, value, ok := strings.Cut(strings.TrimSpace(line), " = ")
		got, known := f[path]
		if strings.Contains(path, "*") {
			got, known = f.count(path, value), true
		}
		switch {
		case !ok && path != "" && path[0] != '#':
			tb.Fatalf("%q is not an expectation", line)
		case ok && (known == (value == "-") || known && got != value):
			tb.Errorf("%s = %q, want %s", path, got, value)
		}
	}
	const readable = 100
	if tb.Failed() && len(f) < readable {
		tb.Logf("all facts:\n%s", f)
	}
}

// count answers an expectation of the form "3 x value" with the true number.
func (f Facts) count(pattern, want string) string {
	before, after, _ := strings.Cut(pattern, "*")
	_, value, _ := strings.Cut(want, " x")
	n := 0
	for path, got := range f {
		if strings.HasPrefix(path, before) && strings.HasSuffix(path, after) && (value == "" || value == " "+got) {
			n++
		}
	}
	return fmt.Sprint(n, " x", value)
}
