// Package queue keeps items in order of priority.
package queue

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"sync"
)

// ErrEmpty is returned by [Queue.Pop] when nothing is left.
var ErrEmpty = errors.New("the queue is empty")

type entry[T any, P cmp.Ordered] struct {
	item     T
	priority P
}

// A Queue hands out the item with the lowest priority first.
type Queue[T any, P cmp.Ordered] struct {
	mu      sync.Mutex
	entries []entry[T, P]
}

// Push adds an item.
func (q *Queue[T, P]) Push(item T, priority P) {
	q.mu.Lock()
	defer q.mu.Unlock()
	at, _ := slices.BinarySearchFunc(q.entries, priority, func(e entry[T, P], p P) int {
		return cmp.Compare(e.priority, p)
	})
	q.entries = slices.Insert(q.entries, at, entry[T, P]{item, priority})
}

// Pop removes the first item.
func (q *Queue[T, P]) Pop() (item T, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) == 0 {
		return item, ErrEmpty
	}
	item, q.entries = q.entries[0].item, q.entries[1:]
	return item, nil
}

// Drain yields items until none is left.
func (q *Queue[T, P]) Drain() iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			item, err := q.Pop()
			if err != nil || !yield(item) {
				return
			}
		}
	}
}
