package yamlfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rocectl/internal/base/yamlfile"
)

func TestLayer(t *testing.T) {
	type item struct {
		A int `json:"a"`
		B int `json:"b"`
	}
	type document struct {
		Items []item      `json:"items"`
		Table map[int]int `json:"table"`
	}
	for text, wantErr := range map[string]string{
		"items.1.a: 9\ntable: {3: 4}":         "",
		"items.1: {a: 9}\ntable:\n  \"3\": 4": "",
		"table: {}\nitems.2.a: 9":             `f:2: items.2.a: no item "2" in a list of 2`,
		"items.0.c: 9":                        `f:1: unknown key "c"`,
		"items.0.a.b: 9":                      "must be given whole",
		"table: {x: 4}":                       "f:1: table: expected a whole number",
	} {
		var layer yamlfile.Layer
		if _, err := yamlfile.Decode("f", strings.NewReader(text), &layer); err != nil {
			t.Fatal(err)
		}
		got := document{Items: []item{{1, 2}, {3, 4}}}
		err := layer.Apply("", &got)
		if wantErr != "" {
			if err == nil || !strings.Contains(err.Error(), wantErr) {
				t.Errorf("%q: got %v, want %q", text, err, wantErr)
			}
			continue
		}
		if diff := cmp.Diff(document{[]item{{1, 2}, {9, 4}}, map[int]int{3: 4}}, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("n: 1\nitems: [&a {n: 2}, {<<: *a}]")
	f.Add("table: {3: x}\nlater: {items.0.n: 9}\nitems:\n- on: true")
	f.Fuzz(func(t *testing.T, text string) {
		type document struct {
			N     *int           `json:"n"`
			On    bool           `json:"on"`
			Items []document     `json:"items"`
			Table map[int]string `json:"table"`
			Later yamlfile.Layer `json:"later"`
		}
		var d document
		_, err := yamlfile.Decode("f", strings.NewReader(text), &d)
		if err == nil {
			err = d.Later.Apply("", &d)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
