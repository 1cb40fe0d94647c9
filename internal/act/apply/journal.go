package apply

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"rocectl/internal/model/fabric"
)

// JournalPath is where a host keeps its journal.
const JournalPath = "/var/lib/rocectl/journal.json"

const (
	journalVersion = 1
	maxRuns        = 20
	maxJournal     = 16 << 20 // bytes
)

// journal holds the values that apply replaced since the host started. It is a stored format.
type journal struct {
	Version int    `json:"version"`
	Boot    string `json:"boot"`
	Runs    []run  `json:"runs"` // oldest first

	path string
	read []byte
}

// run is one apply. It is unfinished from before its first write, or a rollback's, until after the last.
type run struct {
	Started  time.Time `json:"started"`
	Finished bool      `json:"finished"`
	Steps    []Step    `json:"changes"` // in the order of writing
	// Undone marks an apply that failed and took its changes back. It has no steps.
	Undone bool `json:"undone,omitzero"`
}

func loadJournal(root string) (*journal, error) {
	path := root + JournalPath
	data, err := readJournal(path)
	if err != nil {
		return nil, err
	}
	j := &journal{Version: journalVersion}
	if data != nil {
		if j, err = parseJournal(data); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	j.path, j.read = path, data
	return j, nil
}

// readJournal returns nil if there is none.
func readJournal(path string) ([]byte, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxJournal))
}

func parseJournal(data []byte) (*journal, error) {
	j := new(journal)
	err := json.Unmarshal(data, j)
	if j.Version > journalVersion {
		return nil, fmt.Errorf("the journal has version %d, and this rocectl reads %d: upgrade it", j.Version, journalVersion)
	}
	if err == nil && j.Version != journalVersion {
		err = errors.New("it has no version")
	}
	for _, r := range j.Runs {
		if r.Started.IsZero() {
			err = errors.New("a run has no start")
		}
		if i := slices.IndexFunc(r.Steps, func(s Step) bool { return !s.wellFormed() }); i >= 0 {
			err = fmt.Errorf("%q is not a setting", r.Steps[i].target())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the journal is damaged (%w); move it away to go on without its old values", err)
	}
	return j, nil
}

// wellFormed reports whether a step's names can stand in a path.
func (s Step) wellFormed() bool {
	hca, number := fabric.SplitPortName(s.Place.Port)
	return number > 0 && s.Owner() != "" && !slices.ContainsFunc([]string{hca, s.Netdev, s.Key}, func(name string) bool {
		return name == ".." || strings.Contains(name, "/")
	})
}

func (j *journal) unfinished() bool { return len(j.Runs) > 0 && !j.Runs[len(j.Runs)-1].Finished }

// begin stores steps before they are written. They join a run that was cut short, so that one rollback undoes both.
func (j *journal) begin(started time.Time, steps []Step) error {
	if !j.unfinished() {
		j.add(run{})
	}
	last := &j.Runs[len(j.Runs)-1]
	last.Started, last.Steps = started.UTC(), merge(last.Steps, steps)
	return j.save()
}

func (j *journal) add(r run) { j.Runs = append(j.Runs[max(len(j.Runs)+1-maxRuns, 0):], r) }

// markUndone keeps the place of an apply that undid itself, so that a rollback meant for it stops short of the one before.
// A run that was cut short stays last, as it is still to be undone.
func (j *journal) markUndone(started time.Time) error {
	if j.unfinished() {
		return j.save()
	}
	if last := len(j.Runs) - 1; last >= 0 && j.Runs[last].Undone { // retries must not push good runs out
		j.Runs = j.Runs[:last]
	}
	j.add(run{Started: started.UTC(), Finished: true, Steps: []Step{}, Undone: true})
	return j.save()
}

func (j *journal) finish() error {
	j.Runs[len(j.Runs)-1].Finished = true
	return j.save()
}

func (j *journal) save() error {
	j.Runs = append([]run{}, j.Runs...) // none is stored as [], not null
	data, err := json.MarshalIndent(j, "", "  ")
	if err == nil {
		err = renameio.WriteFile(j.path, append(data, '\n'), 0o644, renameio.WithTempDir(filepath.Dir(j.path)))
	}
	return unwritable(err)
}

func unwritable(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("changing settings needs root (over ssh, give --sudo): %w", err)
	case err != nil:
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	return nil
}

// lock keeps other runs out, and fails if one came in since the journal was read. The lock ends with the process.
func (j *journal) lock() (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o755); err != nil {
		return nil, unwritable(err)
	}
	f, err := os.OpenFile(filepath.Join(filepath.Dir(j.path), "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, unwritable(err)
	}
	if err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		var now []byte
		if now, err = readJournal(j.path); err == nil && !bytes.Equal(now, j.read) {
			err = syscall.EWOULDBLOCK
		}
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = errors.New("another apply or rollback is at work on this host")
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() { _ = f.Close() }, nil
}
