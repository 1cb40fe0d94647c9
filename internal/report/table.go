package report

import (
	"fmt"
	"slices"
)

// Heading returns the first row of a table.
func Heading(names ...string) []Span {
	row := Cells(names...)
	for i := range row {
		row[i].Style = Strong
	}
	return row
}

// withoutEmptyColumns drops each column that has nothing but its heading.
func withoutEmptyColumns(rows [][]Span) [][]Span {
	for column := len(rows[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []Span) bool { return row[column].Text != "" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

// unknownCell stands for what the evidence does not say.
const unknownCell = "?"

func cell[T any](v *T) string {
	if v == nil {
		return unknownCell
	}
	return fmt.Sprint(*v)
}

func either(v *bool, yes, no string) string {
	switch {
	case v == nil:
		return unknownCell
	case *v:
		return yes
	}
	return no
}

// Alike gathers the items that have the same key, in order of first appearance.
func Alike[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}
