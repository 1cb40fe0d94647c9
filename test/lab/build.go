//go:build lab

package lab

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// workDir holds every file of this run. Main makes and removes it.
var workDir string

var (
	cacheDir  = cmp.Or(os.Getenv("ROCECTL_LAB_CACHE"), "/var/cache/rocectl-lab")
	kernelDir = filepath.Join(cacheDir, "kernel")
)

// Main runs the tests and then ends whatever they started.
func Main(m *testing.M) int {
	var err error
	if workDir, err = os.MkdirTemp("", "rocectl-lab-"); err == nil {
		defer os.RemoveAll(workDir)
		err = os.Chmod(workDir, 0o755) // the guests' other users run the binary
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() {
		if running != nil {
			running.close()
		}
	}()
	return m.Run()
}

var binary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(workDir, "rocectl")
	build := exec.Command("go", "build", "-o", path, "rocectl/cmd/rocectl")
	build.Env = append([]string{"CGO_ENABLED=0"}, os.Environ()...)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building rocectl: %w\n%s", err, out)
	}
	return path, nil
})

// Binary returns the path of rocectl, which is built once for each run.
func Binary(t *testing.T) string {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// guestImage returns the folder of the initrd and the DCB module. Runs share it for as long as its sources are the same.
func guestImage(scripts, kernel string) (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, kernel)
	for _, name := range []string{"build.sh", "init", "memdcb.c"} {
		text, err := os.ReadFile(filepath.Join(scripts, name))
		if err != nil {
			return "", err
		}
		sum.Write(text)
	}
	dir := filepath.Join(cacheDir, fmt.Sprintf("image-%.8x", sum.Sum(nil)))
	const once = `[ -e "$2/initrd" ] || { rm -rf "$2"; sh "$0/build.sh" "$1" "$2"; }`
	if out, err := exec.Command("flock", cacheDir, "sh", "-c", once, scripts, kernelDir, dir).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the guests' image: %w\n%s", err, out)
	}
	return dir, nil
}
