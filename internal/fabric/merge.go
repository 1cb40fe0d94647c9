package fabric

import (
	"maps"
	"reflect"
	"slices"
)

// precedence is the claim of the observation being merged in.
type precedence int

const (
	equal    precedence = iota // the stronger basis wins, and a tie that disagrees is a Conflict
	later                      // it wins
	specific                   // it wins, unless it is only a default
)

// merger is a field that merges itself. from is the same field of another observation, and is left unchanged.
type merger interface {
	merge(from reflect.Value, claim precedence)
}

// mergeStruct merges every field of a struct, so that a new fact needs no merging code of its own.
func mergeStruct(into, from reflect.Value, claim precedence) {
	for i := range into.NumField() {
		field := into.Field(i)
		if kind := field.Kind(); !field.CanSet() || kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice {
			continue
		}
		if m, ok := field.Addr().Interface().(merger); ok {
			m.merge(from.Field(i), claim)
		} else if field.Kind() == reflect.Struct {
			mergeStruct(field, from.Field(i), claim)
		}
	}
}

func mergeInto[T any](into, from *T, claim precedence) {
	mergeStruct(reflect.ValueOf(into).Elem(), reflect.ValueOf(from).Elem(), claim)
}

func (m *Parts[T]) merge(from reflect.Value, claim precedence) {
	for name, part := range from.Interface().(Parts[T]) {
		if part != nil {
			mergeInto(m.At(name), part, claim)
		}
	}
}

func (l *List[T]) merge(from reflect.Value, _ precedence) {
	if from.Len() > 0 {
		*l = append(*l, from.Interface().(List[T])...)
	}
}

// mergeObservations merges what was seen of one device, from old to new.
// Observations of one moment meet first as equals, so that a disagreement among them is a Conflict.
func mergeObservations(name string, seen []*Device) *Device {
	slices.SortStableFunc(seen, func(a, b *Device) int { return a.At.Compare(b.At) })
	var merged *Device
	kind := Host
	for len(seen) > 0 {
		moment := &Device{At: seen[0].At}
		for ; len(seen) > 0 && seen[0].At.Compare(moment.At) == 0; seen = seen[1:] {
			mergeInto(moment, seen[0], equal)
			if seen[0].Kind == Switch || seen[0].Kind == Pod && kind == Host {
				kind = seen[0].Kind
			}
		}
		if merged == nil {
			merged = moment
		} else {
			mergeInto(merged, moment, later)
			merged.At = moment.At
			merged.forgetUnlisted(moment)
		}
	}
	merged.Name, merged.Kind = name, kind
	return merged
}

// forgetUnlisted drops what a newer, whole listing no longer has.
func (d *Device) forgetUnlisted(newer *Device) {
	if newer.HCAsListed.Value {
		listed := newer.hcaNames()
		maps.DeleteFunc(d.HCAs, func(name string, _ *HCA) bool { return !listed[name] })
		maps.DeleteFunc(d.RDMA, func(name string, _ *RDMAPort) bool {
			hca, _ := SplitPortName(name)
			return !listed[hca] && !isUnnamed(name)
		})
	}
	for name, process := range newer.Processes {
		if process.EnvListed.Value {
			d.Processes[name].Env = process.Env
		}
	}
}

func (d *Device) hcaNames() map[string]bool {
	names := map[string]bool{}
	for name := range d.HCAs {
		names[name] = true
	}
	for name := range d.RDMA {
		hca, _ := SplitPortName(name)
		names[hca] = true
	}
	return names
}
