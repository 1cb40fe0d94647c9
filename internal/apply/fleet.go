package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"rocectl/internal/design"
	"rocectl/internal/remote"
)

// AgentCommand is the command with which one rocectl has another carry out a request.
const AgentCommand = "apply-request-v1"

// answerMark parts the answer from whatever a login script printed before it.
const answerMark = "--- rocectl ---\n"

// Answer carries out a request that came over SSH, and writes its outcome.
func (l Local) Answer(ctx context.Context, request string, w io.Writer) error {
	var r Request
	decoder := json.NewDecoder(strings.NewReader(request))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return fmt.Errorf("this rocectl does not understand the request: %w", err)
	}
	o, err := l.Do(ctx, r)
	if err != nil {
		o = &Outcome{State: Failed, Steps: []Step{}, Error: err.Error()}
	}
	fmt.Fprint(w, answerMark)
	return json.NewEncoder(w).Encode(o)
}

// Fleet carries out a request on other hosts, over SSH.
type Fleet struct {
	SSH    remote.SSH
	Design *design.Design // not needed for a rollback
	Batch  int            // hosts to change at once, after the first
	// SkipUnready goes on without the hosts whose plan shows an obstacle. Otherwise one such host stops all.
	SkipUnready bool
	// Progress, if set, is told which share of the hosts to change is done.
	Progress func(share float64)
}

// Do plans on every host. If the request is to write, it then changes one host, then batches, and stops
// after the first batch in which one fails. The outcomes are in the order of hosts.
func (f Fleet) Do(ctx context.Context, hosts []string, r Request) ([]*Outcome, error) {
	requests := slices.Repeat([]Request{r}, len(hosts))
	for i, host := range hosts {
		err := remote.CheckHost(host)
		if err == nil && !r.Rollback {
			requests[i], err = r.For(f.Design, remote.DeviceName(host))
		}
		if err != nil {
			return nil, err
		}
	}
	outcomes := make([]*Outcome, len(hosts))
	round := func(chosen []int, write bool) {
		jobs := sync.OnceValue(func() map[string][]string {
			byNode, _ := remote.RunningJobs(ctx) // this may be no Slurm client; a node that cannot tell refuses by itself
			return byNode
		})
		names := make([]string, len(chosen))
		for n, i := range chosen {
			names[n] = hosts[i]
		}
		f.SSH.Each(names, func(n int, host string) {
			request := requests[chosen[n]]
			if request.Write = write; !request.Force {
				request.Jobs = jobsOn(jobs(), remote.DeviceName(host))
			}
			outcomes[chosen[n]] = f.ask(ctx, host, request)
		})
	}
	everyone := make([]int, len(hosts))
	for i := range everyone {
		everyone[i] = i
	}
	if round(everyone, false); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if r.Rollback {
		keepLastRun(outcomes, requests)
	}
	if !r.Write {
		return outcomes, nil
	}
	queue, ready := enqueue(outcomes)
	for size, done := 1, 0; done < len(queue) && (ready || f.SkipUnready) && ctx.Err() == nil; size = f.Batch {
		batch := queue[done:min(done+size, len(queue))]
		round(batch, true)
		if done += len(batch); f.Progress != nil {
			f.Progress(float64(done) / float64(len(queue)))
		}
		if slices.ContainsFunc(batch, func(i int) bool { return !outcomes[i].Sound() && (outcomes[i].State != Refused || !f.SkipUnready) }) {
			break
		}
	}
	return outcomes, nil
}

// keepLastRun limits a rollback to the newest apply. A host that this apply did not change would otherwise lose an older one.
func keepLastRun(outcomes []*Outcome, requests []Request) {
	var last time.Time
	for _, o := range outcomes {
		if o.Run.After(last) {
			last = o.Run
		}
	}
	for i, o := range outcomes {
		if requests[i].Run = last; !o.Run.IsZero() && !o.Run.Equal(last) {
			*o = Outcome{Host: o.Host, State: Unchanged, Steps: []Step{}, Notes: []string{otherRun(o.Run)}}
		}
	}
}

// enqueue returns the hosts that have work to do, as Skipped until they do it, and whether no host has an obstacle.
// Those with only a journal to settle come last, so that the first host is a real trial.
func enqueue(outcomes []*Outcome) (queue []int, ready bool) {
	var last []int
	ready = true
	for i, o := range outcomes {
		switch {
		case len(o.Refusals) > 0:
			o.State, ready = Refused, false
		case !o.Sound():
			if ready = false; o.State == Planned {
				o.State = Skipped
			}
		case len(o.Steps) > 0:
			o.State, queue = Skipped, append(queue, i)
		case o.Unfinished || !o.Run.IsZero():
			last = append(last, i)
		}
	}
	return append(queue, last...), ready
}

// The scripts that run the agent, given as %s: the installed one, and a copy from standard input that lasts for one request.
const (
	absentMark = "--- no rocectl on "
	installed  = `PATH=$PATH:/usr/local/bin
command -v rocectl >/dev/null || { echo "` + absentMark + `$(uname -sm)"; exit 0; }
exec rocectl %s`
	copied = `folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
trap '' HUP PIPE
cat >"$folder/rocectl" && [ $(wc -c <"$folder/rocectl") = %d ] && chmod +x "$folder/rocectl" && "$folder/rocectl" %s`
)

// machines gives what uname -sm prints where a build can run.
var machines = map[string]string{"linux/amd64": "Linux x86_64", "linux/arm64": "Linux aarch64"}

// ask runs one request. A host that loses its connection still finishes, or takes back, what it began.
func (f Fleet) ask(ctx context.Context, host string, r Request) *Outcome {
	if r.Write { // an interrupt ends the rollout after this batch, so that each outcome is known
		ctx = context.WithoutCancel(ctx)
	}
	request, _ := json.Marshal(r) // it holds only plain values
	command := remote.Quote(AgentCommand, string(request))
	var output bytes.Buffer
	err := f.SSH.Converse(ctx, host, fmt.Sprintf(installed, command), strings.NewReader(""), &output)
	if _, machine, absent := strings.Cut(output.String(), absentMark); absent {
		err = f.sendCopy(ctx, host, strings.TrimSpace(machine), command, &output)
	}
	o := new(Outcome)
	if _, answer, _ := bytes.Cut(output.Bytes(), []byte(answerMark)); json.Unmarshal(answer, o) != nil || o.State == "" {
		if err == nil {
			err = errors.New("its answer was not understood")
		}
		o = &Outcome{State: Unreachable, Steps: []Step{}, Error: err.Error()}
		if r.Write {
			o.State, o.Error = Failed, o.Error+"\nit may have been changed: run the command again to see"
		}
	}
	o.Host = remote.DeviceName(host)
	return o
}

func (f Fleet) sendCopy(ctx context.Context, host, machine, command string, output io.Writer) error {
	if machine != machines[runtime.GOOS+"/"+runtime.GOARCH] {
		return fmt.Errorf("install rocectl there: this build cannot run on %s", machine)
	}
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer program.Close()
	info, err := program.Stat()
	if err == nil {
		err = f.SSH.Converse(ctx, host, fmt.Sprintf(copied, info.Size(), command), program, output)
	}
	if err != nil {
		return fmt.Errorf("rocectl is not installed there, and a copy did not run: %w", err)
	}
	return nil
}
