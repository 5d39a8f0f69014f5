package probe_test

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"windlass.dev/operators/kit/probe"
)

const (
	interval = 10 * time.Second
	timeout  = 2 * time.Second
	noAnswer = -1
)

var owner = types.NamespacedName{Namespace: "team", Name: "db"}

// gauge is a target and its own Checker. The tests run on synctest's clock, and touch it only while its probe is blocked.
type gauge struct {
	value, open int
	hung        bool
}

func (g *gauge) Check(ctx context.Context) int {
	if g.hung {
		<-ctx.Done()
		return noAnswer
	}
	return g.value
}

func (g *gauge) Close() { g.open-- }

type fixture struct {
	*probe.Set[*gauge, int]
	t     *testing.T
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	stop  context.CancelFunc
}

func run(t *testing.T, test func(*testing.T, fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		set := probe.NewSet(probe.Config[*gauge, int]{
			New:      func(g *gauge) probe.Checker[int] { g.open++; return g },
			Timeout:  timeout,
			Interval: func(int) time.Duration { return interval },
			Differs:  func(announced, latest int) bool { return max(announced-latest, latest-announced) >= 10 },
		})
		queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
		defer queue.ShutDown()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		if err := set.Start(ctx, queue); err != nil {
			t.Fatal(err)
		}
		test(t, fixture{set, t, queue, stop})
	})
}

// after lets time pass, and reports whether the reconciler was woken.
func (f fixture) after(period time.Duration) (woken bool) {
	time.Sleep(period)
	synctest.Wait()
	if f.queue.Len() == 0 {
		return false
	}
	request, _ := f.queue.Get()
	f.queue.Done(request)
	if request.NamespacedName != owner {
		f.t.Errorf("woke %s", request)
	}
	return true
}

func TestOnlyANotableChangeWakesTheReconciler(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		g := &gauge{}
		if results := f.Sync(owner, g); len(results) > 0 {
			t.Errorf("got %v before any check", results)
		}
		if !f.after(0) {
			t.Error("the first result woke nobody")
		}
		// Small steps add up, since each is compared with what was announced.
		for _, step := range []struct {
			value int
			wakes bool
		}{{0, false}, {6, false}, {12, true}, {18, false}} {
			g.value = step.value
			if woken, got := f.after(interval), f.Sync(owner, g)[g]; woken != step.wakes || got != step.value {
				t.Errorf("%+v: woken %t, result %d", step, woken, got)
			}
		}
	})
}

func TestAHungTargetTimesOutAndDelaysNoOther(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		hung, healthy := &gauge{hung: true}, &gauge{value: 1}
		f.Sync(owner, hung, healthy)
		f.after(0)
		if got := f.Sync(owner, hung, healthy); !maps.Equal(got, map[*gauge]int{healthy: 1}) {
			t.Errorf("at once: got %v", got)
		}
		if woken, got := f.after(timeout), f.Sync(owner, hung, healthy); !woken || got[hung] != noAnswer {
			t.Errorf("after the timeout: woken %t, got %v", woken, got)
		}
	})
}

func TestPokeSkipsTheInterval(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		g := &gauge{}
		f.Sync(owner, g)
		f.after(0)
		g.value = 50
		f.Poke(owner)
		if woken, got := f.after(0), f.Sync(owner, g)[g]; !woken || got != 50 {
			t.Errorf("woken %t, result %d", woken, got)
		}
	})
}

func TestPokeCanNameItsTargets(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		named, other := &gauge{}, &gauge{}
		f.Sync(owner, named, other)
		f.after(0)
		named.value, other.value = 50, 50
		f.Poke(owner, named)
		f.after(0)
		if got := f.Sync(owner, named, other); !maps.Equal(got, map[*gauge]int{named: 50, other: 0}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestEveryCheckerIsClosed(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		a, b := &gauge{}, &gauge{}
		for _, step := range []struct {
			name string
			do   func()
			a, b int
		}{
			{"listed twice", func() { f.Sync(owner, a, a) }, 1, 0},
			{"another added", func() { f.Sync(owner, a, b) }, 1, 1},
			{"dropped", func() { f.Sync(owner, b) }, 0, 1},
			{"owner forgotten", func() { f.Sync(owner) }, 0, 0},
			{"owner back", func() { f.Sync(owner, a) }, 1, 0},
			{"controller stopped", f.stop, 0, 0},
		} {
			step.do()
			if f.after(0); a.open != step.a || b.open != step.b {
				t.Errorf("%s: %d and %d are open, want %d and %d", step.name, a.open, b.open, step.a, step.b)
			}
		}
	})
}

// deaf answers once, and then ignores its deadline.
type deaf struct {
	asked   bool
	release chan struct{}
}

func (d *deaf) Check(context.Context) int {
	if d.asked {
		<-d.release
	}
	d.asked = true
	return 7
}

func (*deaf) Close() {}

func TestTheResultOfAnOverdueCheckerIsNotFresh(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		set := probe.NewSet(probe.Config[*deaf, int]{
			New: func(d *deaf) probe.Checker[int] { return d }, Timeout: timeout,
			Interval: func(int) time.Duration { return interval }, Differs: func(int, int) bool { return false },
		})
		if err := set.Start(t.Context(), f.queue); err != nil {
			t.Fatal(err)
		}
		target := &deaf{release: make(chan struct{})}
		defer close(target.release)
		set.Sync(owner, target)
		if f.after(interval + timeout); set.Fresh(owner)[target] != 7 {
			t.Errorf("within the deadline, got %v", set.Fresh(owner))
		}
		if f.after(timeout); len(set.Fresh(owner)) > 0 {
			t.Errorf("long after the deadline, got %v", set.Fresh(owner))
		}
	})
}
