package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"rocectl/internal/intent/design"
	"rocectl/internal/model/fabric"
	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
)

// injection is a fault in a case. Only the scoring sees it.
type injection struct {
	*kind
	text   string
	places []fabric.Place // every place that is right
}

// trial is one case, after its run.
type trial struct {
	faults []injection
	about  string
	// What diagnose is given: a snapshot file, and in half of the cases the design.
	snapshot []byte
	design   *design.Design
}

// runCase makes and simulates the case of a seed.
func runCase(ctx context.Context, seed uint64) (*trial, error) {
	r := rand.New(rand.NewPCG(seed, 0x626c696e64))
	count := oneOf(r, 0, 0, 1, 1, 1, 1, 1, 2, 2, 2)
	for {
		c, err := drawCluster(r)
		if err != nil {
			return nil, err
		}
		t, report, err := c.run(ctx, count)
		if err != nil {
			return nil, err
		}
		unseen := func(f injection) bool {
			return f.name == "link-errors" && report.Stats.DropsByReason[engine.DropCRC] == 0
		}
		if slices.ContainsFunc(t.faults, unseen) {
			continue // a dirty cable that damaged no frame leaves no trace anywhere
		}
		e := c.model.Snapshot(report)
		age(e, r)
		var file bytes.Buffer
		err = e.Write(&file)
		if t.snapshot = file.Bytes(); c.documented {
			t.design = c.design
		}
		return t, err
	}
}

func (c *cluster) run(ctx context.Context, count int) (*trial, *engine.Report, error) {
	w, err := c.drawWorkload().Complete(c.model)
	if err != nil {
		return nil, nil, err
	}
	t := &trial{about: fmt.Sprintf("%s, %s, %s with congestion %s, design given: %t", c.design.Profile, c.design.Switches[0].OS, w.Kind, w.Congestion, c.documented)}
	for _, i := range c.Perm(len(kinds)) {
		if k := &kinds[i]; len(t.faults) < count && k.fits(c) {
			f, err := c.inject(k)
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", f.text, err)
			}
			t.faults = append(t.faults, f)
		}
	}
	runs, err := c.model.Experiments("", w, c.Uint64(), 1)
	if err != nil {
		return nil, nil, err
	}
	result, err := twin.Run(ctx, runs[0])
	if err != nil {
		return nil, nil, err
	}
	return t, result.Report, nil
}

func (c *cluster) inject(k *kind) (f injection, err error) {
	faults, at := k.draw(c)
	f = injection{kind: k, text: fmt.Sprintf("%v@%s", faults, at)}
	before := c.farEnd(at)
	for _, fault := range faults {
		if f.places, err = c.model.Inject(fault + "@" + at.String()); err != nil {
			return f, err
		}
	}
	if at.Port == "" {
		f.places = []fabric.Place{at}
	} else if k.cable {
		f.places = append(f.places, before, c.farEnd(at))
	}
	return f, nil
}
