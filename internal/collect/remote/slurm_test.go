package remote

import (
	"fmt"
	"strings"
	"testing"
)

func TestFindJob(t *testing.T) {
	install(t, "squeue", `case "$*" in
*=5) printf '6|n[2-3]\n7|n[1-2]\n' ;;
*=8) echo '8|' ;;
*) echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1 ;;
esac`)
	install(t, "sacct", `case "$*" in *=3) echo '3|old1' ;; esac`)
	for id, want := range map[string]string{
		"5": "{[6 7] [n1 n2 n3]} <nil>", "3": "{[3] [old1]} <nil>", "8": "has not started", "9": "Invalid job id", "-x": "not a Slurm job id",
	} {
		job, err := FindJob(t.Context(), id)
		if got := fmt.Sprint(job, err); !strings.Contains(got, want) {
			t.Errorf("job %s: %s, want %s", id, got, want)
		}
	}
}

func TestSlurmGivesTheComplaint(t *testing.T) {
	for script, want := range map[string]string{
		"echo 'Node n9 not found'; exit 1":                "scontrol: Node n9 not found",
		"echo rows; echo 'scontrol: refused' >&2; exit 1": "scontrol: refused",
		"exit 3": "scontrol: exit status 3",
	} {
		install(t, "scontrol", script)
		if _, err := Slurm(t.Context(), "scontrol"); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", script, err, want)
		}
	}
}

func FuzzParseAllocations(f *testing.F) {
	f.Add("7|su[1-2]-n[01-04]\n8|None assigned\n")
	f.Fuzz(func(t *testing.T, text string) {
		if rows, _ := parseAllocations(text); len(rows) > strings.Count(text, "|") {
			t.Errorf("%d rows", len(rows))
		}
	})
}
