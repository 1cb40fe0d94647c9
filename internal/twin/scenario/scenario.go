// Package scenario reads the YAML files that describe what the twin should simulate.
package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rocectl/internal/twin"
	"rocectl/internal/twin/engine"
	"rocectl/internal/twin/topology"
)

// Limits on a scenario.
const (
	MaxFileBytes = 2 << 20
	MaxVariants  = 1024 // with each point of a sweep counted
	MaxRuns      = 20_000
	maxPortTotal = 1 << 20 // of all variants together
	maxChanges   = 4096
)

// Scenario is a file, ready to run.
type Scenario struct {
	Title       string
	Experiments []twin.Experiment // each variant in turn, with all its seeds
}

// layer is one change to the document.
type layer func(*document) error

// variant is the file with some layers on top.
type variant struct {
	name   string
	layers []layer
}

// Read reads a scenario. Each of sets is "key.path=value" and wins over the file and its variants.
// Errors start with name and, where one line is at fault, its number.
func Read(name string, r io.Reader, sets ...string) (*Scenario, error) {
	s, err := read(r, sets)
	if placed, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, placed.line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

func read(r io.Reader, sets []string) (*Scenario, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileBytes {
		return nil, errors.New("a scenario may be at most 2 MiB")
	}
	// The YAML library counts a CRLF after a comment as two lines.
	root, err := parseYAML(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err != nil {
		return nil, err
	}
	last := setLayer(sets)
	top, _, err := stack(nodeLayer(root), last)
	if err != nil {
		return nil, err
	}
	if top.Version != 1 {
		return nil, errors.New("a scenario starts with version: 1")
	}
	variants, err := top.variants()
	if err != nil {
		return nil, err
	}
	s := &Scenario{Title: top.Title}
	for _, v := range variants {
		if err := s.add(v.name, slices.Concat([]layer{nodeLayer(root)}, v.layers, []layer{last}), len(variants)); err != nil {
			if v.name != "" {
				err = fmt.Errorf("variant %q: %w", v.name, err)
			}
			return nil, err
		}
	}
	return s, nil
}

func nodeLayer(node ast.Node) layer {
	return func(d *document) error { return overlay(node, reflect.ValueOf(d).Elem()) }
}

func setLayer(sets []string) layer {
	return func(d *document) error {
		for _, set := range sets {
			path, value, ok := strings.Cut(set, "=")
			if !ok {
				return fmt.Errorf("--set %q: want key=value", set)
			}
			node, err := parseYAML(value)
			if err == nil {
				err = overlayPath(path, node, reflect.ValueOf(d).Elem())
			}
			if err != nil {
				return fmt.Errorf("--set %s: %s", set, err.Error()) // not wrapped: its line is not the file's
			}
		}
		return nil
	}
}

// stack applies the layers twice: once to learn the profile, and then onto that profile's settings.
func stack(layers ...layer) (*document, engine.Framing, error) {
	apply := func(d *document) error {
		for _, l := range layers {
			if err := l(d); err != nil {
				return err
			}
		}
		return nil
	}
	var probe document
	if err := apply(&probe); err != nil {
		return nil, engine.Framing{}, err
	}
	settings, err := cmp.Or(probe.Profile, topology.Lossless).Settings()
	if err != nil {
		return nil, engine.Framing{}, err
	}
	d := &document{Switch: settings.Switch, NIC: settings.NIC, Seed: 1, Seeds: 1}
	return d, settings.Framing, apply(d)
}

func (s *Scenario) add(name string, layers []layer, variants int) error {
	d, framing, err := stack(layers...)
	if err != nil {
		return err
	}
	if d.Seeds < 1 || d.Seeds > MaxRuns-len(s.Experiments) {
		return fmt.Errorf("seeds must be 1 or more, and make at most %d runs in all", MaxRuns)
	}
	network, err := d.network(framing)
	if err != nil {
		return err
	}
	if ports := 2 * len(network.Links) * variants; ports > maxPortTotal {
		return fmt.Errorf("the variants have %d ports in all, and the limit is %d", ports, maxPortTotal)
	}
	e := twin.Experiment{Variant: name, Network: network, Jobs: d.jobs(), Options: engine.Options{Seed: d.Seed, Limit: d.Limit}}
	if err := e.Check(); err != nil {
		return err
	}
	for range d.Seeds {
		s.Experiments = append(s.Experiments, e)
		e.Seed++
	}
	return nil
}

// variants crosses the named variants with every point of the sweep.
func (d *document) variants() ([]variant, error) {
	var all []variant
	if d.Variants != nil {
		if err := eachEntry(d.Variants, func(entry *ast.MappingValueNode) error {
			all = append(all, variant{keyOf(entry), []layer{nodeLayer(entry.Value)}})
			return checkVariantCount(len(all))
		}); err != nil {
			return nil, err
		}
	}
	if len(all) == 0 {
		all = []variant{{}}
	}
	if d.Sweep == nil {
		return all, nil
	}
	err := eachEntry(d.Sweep, func(axis *ast.MappingValueNode) (err error) {
		all, err = cross(all, axis)
		return err
	})
	return all, err
}

func checkVariantCount(n int) error {
	if n > MaxVariants {
		return fmt.Errorf("more than %d variants", MaxVariants)
	}
	return nil
}

func cross(variants []variant, axis *ast.MappingValueNode) ([]variant, error) {
	path := keyOf(axis)
	values, ok := axis.Value.(*ast.SequenceNode)
	if !ok || len(values.Values) == 0 {
		return nil, fmt.Errorf("sweep: %s: want a list of values", path)
	}
	if err := checkVariantCount(len(variants) * len(values.Values)); err != nil {
		return nil, err
	}
	var crossed []variant
	for _, v := range variants {
		for _, value := range values.Values {
			point := func(d *document) error { return at(value, overlayPath(path, value, reflect.ValueOf(d).Elem())) }
			name := strings.TrimSpace(v.name + " " + path + "=" + strings.TrimSpace(value.String()))
			crossed = append(crossed, variant{name, append(slices.Clip(v.layers), point)})
		}
	}
	return crossed, nil
}
