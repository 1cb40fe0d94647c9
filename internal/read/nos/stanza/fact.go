package stanza

import "rocectl/internal/model/fabric"

// Unsettled returns a fact that is unknown because of the line at.
func Unsettled[T any](at *fabric.Origin) fabric.Fact[T] {
	return fabric.Fact[T]{Status: fabric.Unsettled, Origin: at}
}

// Given returns a fact with the value, or an unknown one if at is nil.
func Given[T any](value T, at *fabric.Origin) fabric.Fact[T] {
	if at == nil {
		return fabric.Fact[T]{}
	}
	return fabric.Known(value, at)
}

// Put stores a fact, unless it was never observed.
func Put[T any](into *fabric.Fact[T], f fabric.Fact[T]) {
	switch {
	case f.IsZero():
	case f.Has():
		into.Set(f.Value, f.Origin)
	case f.Status != fabric.Unsettled || into.IsZero() || into.Origin.Basis == fabric.Default:
		into.Mark(f.Status, f.Origin)
	}
}

// PutAt is Put for one of a set of facts.
func PutAt[K comparable, T any](into *fabric.Facts[K, T], key K, f fabric.Fact[T]) {
	held := (*into)[key]
	if Put(&held, f); held.IsZero() {
		return
	}
	if *into == nil {
		*into = fabric.Facts[K, T]{}
	}
	(*into)[key] = held
}
