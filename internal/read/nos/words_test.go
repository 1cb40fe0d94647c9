package nos_test

import (
	"fmt"
	"testing"

	"rocectl/internal/model/roce"
	"rocectl/internal/read/nos"
	"rocectl/internal/testkit/nostest"
)

func TestRange(t *testing.T) {
	for span, want := range map[string]string{"3": "3 3", "0-7": "0 7", "5-3": "", "3-": "", "-3": "", "3-8": "", "": "", "a": ""} {
		got := ""
		if first, last, ok := nos.Range(span, 7); ok {
			got = fmt.Sprint(first, last)
		}
		nostest.Equal(t, got, want)
	}
}

func TestList(t *testing.T) {
	for list, want := range map[string]string{"48, 24-26 25": "[48 24 25 26]", "af31": "[26]", "63-64": "[]", "26-": "[]", "": "[]"} {
		got, ok := nos.List(roce.ParseDSCP, list)
		nostest.Equal(t, got, want, ok, want != "[]")
	}
}
