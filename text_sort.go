package main

import (
	"iter"
	"slices"
	"sort"
)

// sortBy is slices.SortStableFunc, without a copy of the sort in the binary for each type.
func sortBy[T any](s []T, compare func(a, b T) int) []T {
	sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
	return s
}

func sortedBy[T any](s iter.Seq[T], compare func(a, b T) int) []T {
	return sortBy(slices.Collect(s), compare)
}
