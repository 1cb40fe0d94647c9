// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the repository's top folder.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above the working directory")
	return ""
}

// Shared returns a path in the folder of public samples beside the repository.
// Without that folder the test is skipped, or fails under CI=true.
func Shared(tb testing.TB, elem ...string) string {
	tb.Helper()
	dir := filepath.Join(Root(tb), "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		absent(tb, "the public samples in ../shared are")
	}
	return filepath.Join(append([]string{dir}, elem...)...)
}

// Program returns the path of an installed program.
// Without it the test is skipped, or fails under CI=true.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		absent(tb, name+" is")
	}
	return path
}

func absent(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s absent, and CI must run this test", what)
	}
	tb.Skipf("%s absent", what)
}
