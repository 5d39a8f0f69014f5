// Package probe checks live systems off the reconciler's workers, so that one hung target delays no other.
package probe

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Checker checks one target. It is used by one goroutine, so it can keep a connection.
type Checker[R any] interface {
	// Check reports a failure inside its result, and returns once ctx is done.
	Check(ctx context.Context) R
	Close()
}

// Config says how targets of type T are checked. A target holds all that its Checker depends on
// (pod UID, address, credentials), so that a change in any of it starts a new one.
type Config[T comparable, R any] struct {
	New     func(T) Checker[R]
	Timeout time.Duration
	// Interval is the pause after a result.
	Interval func(R) time.Duration
	// Differs says whether a result is far enough from the last announced one to wake the reconciler.
	Differs func(announced, latest R) bool
}

// Set runs the probes of every object of one controller. Give it to the builder's WatchesRawSource.
type Set[T comparable, R any] struct {
	config Config[T, R]

	mu      sync.Mutex
	ctx     context.Context //nolint:containedctx // Probes live as long as the controller, not one pass.
	queue   workqueue.TypedRateLimitingInterface[reconcile.Request]
	running map[types.NamespacedName]map[T]*probe[R]
}

type probe[R any] struct {
	stop   context.CancelFunc
	poke   chan struct{}
	latest *R
	// staleAt is when latest should long have been replaced.
	staleAt time.Time
}

// NewSet returns an empty Set.
func NewSet[T comparable, R any](config Config[T, R]) *Set[T, R] {
	return &Set[T, R]{config: config, running: map[types.NamespacedName]map[T]*probe[R]{}}
}

// Start implements source.Source.
func (s *Set[T, R]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ctx, s.queue = ctx, queue
	return nil
}

// String keeps targets, which may hold credentials, out of the controller's start-up log.
func (s *Set[T, R]) String() string { return "probes" }

// Sync makes targets the probes of owner, and returns the latest result of each that has one yet.
// With no targets it forgets the owner.
func (s *Set[T, R]) Sync(owner types.NamespacedName, targets ...T) map[T]R {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, current, results := s.running[owner], map[T]*probe[R]{}, map[T]R{}
	for _, target := range targets {
		p := cmp.Or(previous[target], current[target])
		if p == nil {
			ctx, stop := context.WithCancel(s.ctx)
			p = &probe[R]{stop: stop, poke: make(chan struct{}, 1)}
			go s.run(ctx, owner, target, p)
		}
		current[target] = p
		if p.latest != nil {
			results[target] = *p.latest
		}
	}
	for target, p := range previous {
		if current[target] == nil {
			p.stop()
		}
	}
	s.running[owner] = current
	if len(current) == 0 {
		delete(s.running, owner)
	}
	return results
}

// Fresh returns the latest results of owner's probes, but for those of a Checker that is overdue.
func (s *Set[T, R]) Fresh(owner types.NamespacedName) map[T]R {
	s.mu.Lock()
	defer s.mu.Unlock()
	results := map[T]R{}
	for target, p := range s.running[owner] {
		if time.Now().Before(p.staleAt) {
			results[target] = *p.latest
		}
	}
	return results
}

// Poke checks the given targets of owner, or else all of them, again without waiting for the interval.
func (s *Set[T, R]) Poke(owner types.NamespacedName, only ...T) {
	s.PokeIf(owner, func(target T) bool { return len(only) == 0 || slices.Contains(only, target) })
}

// PokeIf is Poke for the targets that pass a test.
func (s *Set[T, R]) PokeIf(owner types.NamespacedName, wanted func(T) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for target, p := range s.running[owner] {
		if !wanted(target) {
			continue
		}
		select {
		case p.poke <- struct{}{}:
		default:
		}
	}
}

func (s *Set[T, R]) run(ctx context.Context, owner types.NamespacedName, target T, p *probe[R]) {
	checker := s.config.New(target)
	defer checker.Close()
	var announced *R
	for ctx.Err() == nil {
		deadline, cancel := context.WithTimeout(ctx, s.config.Timeout)
		result := checker.Check(deadline)
		cancel()

		interval := s.config.Interval(result)
		s.mu.Lock()
		p.latest, p.staleAt = &result, time.Now().Add(interval+2*s.config.Timeout)
		s.mu.Unlock()
		if announced == nil || s.config.Differs(*announced, result) {
			announced = &result
			s.queue.Add(reconcile.Request{NamespacedName: owner})
		}
		select {
		case <-ctx.Done():
		case <-p.poke:
		case <-time.After(interval):
		}
	}
}
