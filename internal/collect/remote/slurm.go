package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"rocectl/internal/base/hostlist"
)

// Job is a Slurm job and where it runs or ran.
type Job struct {
	// IDs are what its processes have in SLURM_JOB_ID. An array or a heterogeneous job has several.
	IDs   []string
	Hosts []string
}

var jobID = regexp.MustCompile(`^\d+([_+]\d+)?$`)

// FindJob asks Slurm's controller about a job, and its accounting about one that the controller has forgotten.
func FindJob(ctx context.Context, id string) (Job, error) {
	if !jobID.MatchString(id) {
		return Job{}, fmt.Errorf("%q is not a Slurm job id: write it as 51877, 51877_3 or 51877+1", id)
	}
	rows, err := allocations(ctx, "squeue", "--noheader", "--all", "--states=all", "--format=%A|%N", "--jobs="+id)
	if err != nil || len(rows) == 0 {
		// Many clusters keep no accounts, so the controller's complaint is the one to show.
		rows, _ = allocations(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--format=JobIDRaw,NodeList", "--jobs="+id)
	}
	switch {
	case len(rows) > 0:
	case err != nil:
		return Job{}, fmt.Errorf("job %s: %w", id, err)
	default:
		return Job{}, fmt.Errorf("job %s: Slurm knows no such job", id)
	}
	var job Job
	for _, row := range rows {
		job.IDs, job.Hosts = append(job.IDs, row.job), append(job.Hosts, row.hosts...)
	}
	slices.Sort(job.Hosts)
	if job.Hosts = slices.Compact(job.Hosts); len(job.Hosts) == 0 {
		return Job{}, fmt.Errorf("job %s has no nodes: it has not started", id)
	}
	return job, nil
}

// RunningJobs returns the ids of the jobs that hold each node, by Slurm's name for it.
// On a machine without Slurm the error matches exec.ErrNotFound.
func RunningJobs(ctx context.Context) (map[string][]string, error) {
	rows, err := allocations(ctx, "squeue", "--noheader", "--all", "--states=running,suspended,stopped,completing,configuring", "--format=%A|%N")
	if err != nil {
		return nil, err
	}
	jobs := map[string][]string{}
	for _, row := range rows {
		for _, host := range row.hosts {
			jobs[host] = append(jobs[host], row.job)
		}
	}
	return jobs, nil
}

type allocation struct {
	job   string
	hosts []string
}

// usualPath is where Slurm's clients are sought under its Prolog and health check, which get no PATH.
const usualPath = "/usr/local/bin:/usr/bin:/bin"

// Slurm runs one of Slurm's clients, and returns its output. If it is not installed, the error matches exec.ErrNotFound.
func Slurm(ctx context.Context, client string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultTimeout, fmt.Errorf("%w within %s", ErrTimeout, DefaultTimeout))
	defer cancel()
	if os.Getenv("PATH") == "" {
		_ = os.Setenv("PATH", usualPath) // both are valid
	}
	cmd := exec.CommandContext(ctx, client, args...)
	// A user's defaults, such as SQUEUE_USERS, would hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, strings.ToUpper(client)+"_") })
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	switch exit, ran := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s: %w", client, context.Cause(ctx))
	case ran: // scontrol complains of an unknown node on standard output
		return "", fmt.Errorf("%s: %s", client, strings.TrimPrefix(cmp.Or(reasonIn(exit.Stderr), reasonIn(out), err.Error()), client+": "))
	}
	return "", fmt.Errorf("asking Slurm: %w", err)
}

func allocations(ctx context.Context, client string, args ...string) ([]allocation, error) {
	out, err := Slurm(ctx, client, args...)
	if err != nil {
		return nil, err
	}
	return parseAllocations(out)
}

// parseAllocations reads lines of "id|hostlist".
func parseAllocations(text string) (rows []allocation, err error) {
	for line := range strings.Lines(text) {
		id, list, found := strings.Cut(strings.TrimSpace(line), "|")
		if !found {
			continue
		}
		row := allocation{job: id}
		if list != "" && list != "None assigned" {
			if row.hosts, err = hostlist.Expand(list); err != nil {
				return nil, fmt.Errorf("the nodes of job %s: %w", id, err)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}
