package quote

import (
	"reflect"
	"sync"

	"rocectl/internal/model/fabric"
)

// walker shows a guard the strings and origins in an addressable value. It is nil for a type that holds none.
type walker func(*guard, reflect.Value)

var (
	walkersMu sync.Mutex
	walkers   = map[reflect.Type]walker{
		reflect.TypeFor[*fabric.Origin]():  func(g *guard, v reflect.Value) { g.origin(v.Interface().(*fabric.Origin)) },
		reflect.TypeFor[fabric.Counters](): func(g *guard, v reflect.Value) { g.counters(pointer[fabric.Counters](v)) },
	}
)

func pointer[T any](v reflect.Value) *T { return v.Addr().Interface().(*T) }

func walkerOf(t reflect.Type) walker {
	walkersMu.Lock()
	defer walkersMu.Unlock()
	return compile(t)
}

// compile works out once which parts of a type are worth visiting. No type of the model holds itself, but Origin.
func compile(t reflect.Type) walker {
	walk, known := walkers[t]
	if known {
		return walk
	}
	switch t.Kind() {
	case reflect.String:
		walk = rewrite((*guard).stored)
	case reflect.Struct:
		walk = compileStruct(t)
	case reflect.Map:
		walk = compileMap(t)
	case reflect.Pointer:
		walk = compilePointer(compile(t.Elem()))
	case reflect.Slice, reflect.Array:
		walk = compileList(compile(t.Elem()))
	default:
	}
	walkers[t] = walk
	return walk
}

func rewrite(keep func(*guard, string) string) walker {
	return func(g *guard, v reflect.Value) {
		value := v.String()
		if kept := keep(g, value); kept != value {
			v.SetString(kept)
		}
	}
}

func compilePointer(target walker) walker {
	if target == nil {
		return nil
	}
	return func(g *guard, v reflect.Value) {
		if !v.IsNil() {
			target(g, v.Elem())
		}
	}
}

func compileList(item walker) walker {
	if item == nil {
		return nil
	}
	return func(g *guard, v reflect.Value) {
		for i := range v.Len() {
			item(g, v.Index(i))
		}
	}
}

func compileStruct(t reflect.Type) walker {
	type field struct {
		index int
		walk  walker
	}
	var fields []field
	for i := range t.NumField() {
		if walk := compileField(t, t.Field(i)); walk != nil {
			fields = append(fields, field{i, walk})
		}
	}
	if fields == nil {
		return nil
	}
	return func(g *guard, v reflect.Value) {
		for _, f := range fields {
			f.walk(g, v.Field(f.index))
		}
	}
}

// compileField knows the few fields that hold text by right.
func compileField(owner reflect.Type, field reflect.StructField) walker {
	switch {
	case !field.IsExported():
		return nil
	case owner == reflect.TypeFor[fabric.Problem]() && (field.Name == "Message" || field.Name == "Command"):
		return rewrite((*guard).message)
	case field.Name == "Env" && field.Type == reflect.TypeFor[fabric.Facts[string, string]]():
		return func(g *guard, v reflect.Value) { g.environment(*pointer[fabric.Facts[string, string]](v)) }
	case field.Name == "Description" && field.Type == reflect.TypeFor[string]():
		return rewrite((*guard).description)
	case field.Name == "Description" && field.Type == reflect.TypeFor[fabric.Fact[string]]():
		return func(g *guard, v reflect.Value) {
			fact := pointer[fabric.Fact[string]](v)
			fact.Value = g.description(fact.Value)
			g.origin(fact.Origin)
		}
	}
	return compile(field.Type)
}

func compileMap(t reflect.Type) walker {
	keys, values := compile(t.Key()), compile(t.Elem())
	if keys == nil && values == nil {
		return nil
	}
	return func(g *guard, m reflect.Value) {
		if m.Len() == 0 {
			return
		}
		rewritten := m
		if g.rewriting {
			rewritten = reflect.MakeMapWithSize(t, m.Len())
			defer m.Set(rewritten)
		}
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for entry := m.MapRange(); entry.Next(); {
			key.SetIterKey(entry)
			value.SetIterValue(entry)
			if keys != nil {
				keys(g, key)
			}
			if values != nil {
				values(g, value)
			}
			if g.rewriting {
				rewritten.SetMapIndex(key, value)
			}
		}
	}
}
