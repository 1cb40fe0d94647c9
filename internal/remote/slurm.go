package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"rocectl/internal/hostlist"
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
	rows, err := slurm(ctx, "squeue", "--noheader", "--all", "--states=all", "--format=%A|%N", "--jobs="+id)
	if err != nil || len(rows) == 0 {
		// Many clusters keep no accounts, so the controller's complaint is the one to show.
		rows, _ = slurm(ctx, "sacct", "--noheader", "--parsable2", "--allocations", "--format=JobIDRaw,NodeList", "--jobs="+id)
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
	rows, err := slurm(ctx, "squeue", "--noheader", "--all", "--states=running,suspended,stopped,completing,configuring", "--format=%A|%N")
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

// slurm runs a client that prints allocations.
func slurm(ctx context.Context, client string, args ...string) ([]allocation, error) {
	ctx, cancel := context.WithTimeout(ctx, DefaultTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, client, args...)
	// A user's defaults, such as SQUEUE_USERS, would hide jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, strings.ToUpper(client)+"_") })
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("%s: %s", client, strings.TrimPrefix(lastLine(exit.Stderr), client+": "))
	}
	if err != nil {
		return nil, fmt.Errorf("asking Slurm: %w", err)
	}
	return parseAllocations(string(out))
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
