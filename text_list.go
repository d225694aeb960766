// Small things to do with lists, which package slices lacks.

package main

import (
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
)

// sortBy is slices.SortStableFunc, without a copy of the sort in the binary for each type.
func sortBy[T any](s []T, compare func(a, b T) int) []T {
	sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
	return s
}

func sortedBy[T any](s iter.Seq[T], compare func(a, b T) int) []T {
	return sortBy(slices.Collect(s), compare)
}

// mapped returns what f makes of each item. The result is never nil, so in JSON it is a list.
func mapped[T, V any](list []T, f func(T) V) []V {
	made := make([]V, len(list))
	for i, item := range list {
		made[i] = f(item)
	}
	return made
}

func neverNil[T any](list []T) []T { return append([]T{}, list...) }

// appendMissing appends the items that list lacks, in order.
func appendMissing[T comparable](list []T, items ...T) []T {
	seen := make(map[T]bool, len(list))
	for _, item := range list {
		seen[item] = true
	}
	for _, item := range items {
		if !seen[item] {
			seen[item], list = true, append(list, item)
		}
	}
	return list
}

// pageOf returns one page of a list.
func pageOf[T any](list []T, offset, limit int) []T {
	list = list[min(offset, len(list)):]
	return list[:min(limit, len(list))]
}

func lastOf[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

func commaList[T any](items []T) string {
	return strings.Join(mapped(items, func(item T) string { return fmt.Sprint(item) }), ", ")
}

// someOf names the first few of what may be a long list.
func someOf(items []string) string {
	if len(items) > 5 {
		return fmt.Sprintf("%s and %d more", commaList(items[:5]), len(items)-5)
	}
	return commaList(items)
}
