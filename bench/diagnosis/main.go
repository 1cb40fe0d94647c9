// Command diagnosis scores `rocectl diagnose` blind: on random fabrics and workloads with zero to two faults,
// which the twin runs and of which diagnose sees only the snapshot. docs/what-if.md states the criteria.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"rocectl/internal/judge/diagnose"
)

// outcome is one case, scored.
type outcome struct {
	seed   uint64
	about  string
	faults []injection
	marks  [views]mark
	said   [views]string
}

func score(ctx context.Context, seed uint64) (outcome, error) {
	t, err := runCase(ctx, seed)
	if err != nil {
		return outcome{}, fmt.Errorf("case %d: %w", seed, err)
	}
	o := outcome{seed: seed, about: t.about, faults: t.faults}
	for v := range views {
		d, err := t.diagnose(v)
		if err != nil {
			return o, fmt.Errorf("case %d: %w", seed, err)
		}
		o.marks[v], o.said[v] = grade(t.faults, d.Causes), describe(d.Causes)
	}
	return o, nil
}

func describe(causes []*diagnose.Cause) string {
	const listed = 3
	var s strings.Builder
	for _, c := range causes[:min(len(causes), listed)] {
		fmt.Fprintf(&s, "\n    %s (%s) at %v: %s", c.Rule, c.Confidence, c.Where[:min(len(c.Where), listed)], strings.Join(c.Because[:min(len(c.Because), listed)], "; "))
	}
	return s.String()
}

// miss words a case that a view got wrong.
func (o outcome) miss(v view) string {
	var injected []string
	for _, f := range o.faults {
		injected = append(injected, f.text)
	}
	return fmt.Sprintf("case %d, %s evidence: injected %v; %s%s", o.seed, v, injected, o.about, o.said[v])
}

func scoreAll(ctx context.Context, first uint64, cases int) ([]outcome, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	outcomes := make([]outcome, cases)
	for i := range outcomes {
		group.Go(func() (err error) {
			outcomes[i], err = score(ctx, first+uint64(i))
			return err
		})
	}
	return outcomes, group.Wait()
}

func main() {
	first := flag.Uint64("seed", 1, "the first case")
	cases := flag.Uint("cases", 1000, "how many cases")
	misses := flag.String("misses", "", "list the cases missed with this `evidence`: full, hosts, counters, or several with commas")
	keep := flag.String("snapshot", "", "write the first case's snapshot to this `file`, and stop")
	flag.Parse()
	log.SetFlags(0)
	if *keep != "" {
		t, err := runCase(context.Background(), *first)
		if err == nil {
			err = os.WriteFile(*keep, t.snapshot, 0o666)
		}
		if err != nil {
			log.Fatal(err)
		}
		return
	}
	outcomes, err := scoreAll(context.Background(), *first, int(*cases))
	if err != nil {
		log.Fatal(err)
	}
	all := scores{}
	for _, o := range outcomes {
		all.add(o)
		for v := range views {
			if !o.marks[v].right && slices.Contains(strings.Split(*misses, ","), v.String()) {
				log.Print(o.miss(v))
			}
		}
	}
	all.write(os.Stdout)
}
