//go:build lab

package lab

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// Patience is how long anything may take. It allows for a machine that is busy with other work.
const Patience = 5 * time.Minute

// Namespace is a private network, host name and process tree. Its first process waits on a pipe
// from the tests, so its daemons end with them even if they crash.
type Namespace struct {
	Dir string   // for its files; Dir/bin leads its commands' PATH
	Env []string // added to the environment of its commands

	first *exec.Cmd
	life  io.Closer
}

// holdOpen is the first process. Slurm resolves no address, not even 127.0.0.1, until a second one exists.
const holdOpen = `hostname "$0"
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t tmpfs tmpfs /run
ip link set lo up; ip address add 127.0.0.2/8 dev lo
echo ready; cat`

func newNamespace(hostname string) (*Namespace, error) {
	dir, err := os.MkdirTemp(workDir, hostname+"-")
	if err != nil {
		return nil, err
	}
	n := &Namespace{Dir: dir, first: exec.Command("sh", "-ec", holdOpen, hostname)}
	n.first.Stderr = os.Stderr
	n.first.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWPID, Unshareflags: syscall.CLONE_NEWNS,
	}
	life, errIn := n.first.StdinPipe()
	out, errOut := n.first.StdoutPipe()
	if err := errors.Join(errIn, errOut, os.Chmod(dir, 0o755), os.Mkdir(n.Path("bin"), 0o755), n.first.Start()); err != nil {
		return nil, fmt.Errorf("making a namespace, which needs root: %w", err)
	}
	n.life = life
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		n.close()
		return nil, fmt.Errorf("setting up a namespace: %w", err)
	}
	return n, nil
}

// NewNamespace returns an empty namespace, for a server that needs no guests. It ends with the test.
func NewNamespace(t *testing.T, hostname string) *Namespace {
	t.Helper()
	n, err := newNamespace(hostname)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.close)
	return n
}

// close ends the first process, at which the kernel ends every daemon.
func (n *Namespace) close() {
	_ = n.life.Close()
	_ = n.first.Process.Kill()
	_ = n.first.Wait()
}

// Path returns the name of a file in Dir.
func (n *Namespace) Path(elem ...string) string {
	return filepath.Join(append([]string{n.Dir}, elem...)...)
}

// enter returns the words that run a program on the namespace's network.
func (n *Namespace) enter(flags ...string) []string {
	return append([]string{"nsenter", "--target", strconv.Itoa(n.first.Process.Pid), "--net", "--uts"}, flags...)
}

func (n *Namespace) command(ctx context.Context, words []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.WaitDelay = n.Dir, 5*time.Second
	cmd.Env = append(append(os.Environ(), "PATH="+n.Path("bin")+":"+os.Getenv("PATH")), n.Env...)
	return cmd
}

// Command prepares a program to run on the namespace's network, in Dir. Signals reach the program itself.
func (n *Namespace) Command(t *testing.T, words ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return n.command(ctx, append(n.enter(), words...))
}

// Run runs a program to its end.
func (n *Namespace) Run(t *testing.T, words ...string) Result {
	t.Helper()
	return Finish(t, n.Command(t, words...))
}

// Sh runs a script that must succeed, and returns its output.
func (n *Namespace) Sh(t *testing.T, script string) string {
	t.Helper()
	return n.Run(t, "sh", "-ec", script).Want(t, 0).Stdout
}

// Rocectl runs the program under test.
func (n *Namespace) Rocectl(t *testing.T, args ...string) Result {
	t.Helper()
	return n.Run(t, append([]string{Binary(t)}, args...)...)
}

func (n *Namespace) setUp(script string) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if out, err := n.command(ctx, append(n.enter(), "sh", "-ec", script)).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, out)
	}
	return nil
}

// Daemon starts a program that lives as long as the namespace. Its output goes to Dir/name.log.
func (n *Namespace) Daemon(name string, words ...string) error {
	log, err := os.Create(n.Path(name + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := n.command(context.Background(), append(n.enter("--pid", "--mount", "--wd="+n.Dir), words...))
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// Log returns what a daemon has written so far.
func (n *Namespace) Log(name string) string {
	text, _ := os.ReadFile(n.Path(name + ".log"))
	return string(text)
}

// Result is what a program left.
type Result struct {
	Stdout, Stderr string
	Exit           int // -1 if a signal ended it

	command string
}

// Finish runs a prepared command to its end.
func Finish(t *testing.T, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), cmd.String()}
}

// Want fails the test unless the program ended with the given status.
func (r Result) Want(t *testing.T, exit int) Result {
	t.Helper()
	if r.Exit != exit {
		t.Fatalf("%s\nexit %d, want %d\n%s%s", r.command, r.Exit, exit, r.Stdout, r.Stderr)
	}
	return r
}

// Eventually waits until done reports true.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !await(done) {
		t.Fatalf("waited %s for %s", Patience, what)
	}
}

func await(done func() bool) bool {
	for start := time.Now(); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Since(start) > Patience {
			return false
		}
	}
	return true
}
