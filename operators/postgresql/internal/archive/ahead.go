package archive

import (
	"context"
	"iter"
)

// Ahead yields fetch(0) to fetch(count-1) in order, with at most depth of them begun and not yet yielded.
// It starts at once, and the caller ends ctx when it has had enough.
func Ahead[T any](ctx context.Context, count, depth int, fetch func(index int) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	queue := make(chan chan result, depth-1)
	go func() {
		for index := range count {
			pending := make(chan result, 1)
			select {
			case queue <- pending:
			case <-ctx.Done():
				return
			}
			go func() {
				value, err := fetch(index)
				pending <- result{value, err}
			}()
		}
	}()
	return func(yield func(T, error) bool) {
		for range count {
			var next result
			select {
			case pending := <-queue:
				next = <-pending
			case <-ctx.Done():
				next.err = ctx.Err()
			}
			if !yield(next.value, next.err) {
				return
			}
		}
	}
}
