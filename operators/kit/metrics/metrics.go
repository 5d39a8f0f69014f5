// Package metrics adds an operator's own series to controller-runtime's /metrics. They are worked out at each scrape
// from the cache and the probes' latest results, so a scrape makes no call, and a series ends with its object.
package metrics

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// cacheWait bounds a scrape that comes while a new leader's caches fill.
const cacheWait = 3 * time.Second

// Unlike controller-runtime's own gauge, this one is there without leader election too.
var leader = promauto.With(ctrlmetrics.Registry).NewGauge(prometheus.GaugeOpts{
	Name: "windlass_operator_leader", Help: "Whether this replica runs the controllers and reports on their resources.",
})

// Labels are the label names of some metrics. Every metric has the label namespace before them.
type Labels []string

// Metric describes a family of series.
type Metric struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
}

// Gauge describes a value that goes up and down.
func (l Labels) Gauge(name, help string) Metric {
	return Metric{prometheus.NewDesc(name, help, append([]string{"namespace"}, l...), nil), prometheus.GaugeValue}
}

// Counter describes a total.
func (l Labels) Counter(name, help string) Metric {
	return Metric{l.Gauge(name, help).description, prometheus.CounterValue}
}

// Series takes the values of one scrape that have the same labels.
type Series struct {
	out    chan<- prometheus.Metric
	labels []string
}

// With adds label values, in the order of the metrics' Labels.
func (s Series) With(values ...string) Series {
	return Series{s.out, slices.Concat(s.labels, values)}
}

// Set reports a value.
func (s Series) Set(m Metric, value float64) {
	s.out <- prometheus.MustNewConstMetric(m.description, m.kind, value, s.labels...)
}

// SetBool reports 1 or 0.
func (s Series) SetBool(m Metric, value bool) {
	if value {
		s.Set(m, 1)
	} else {
		s.Set(m, 0)
	}
}

// SetTime reports a moment as Unix seconds.
func (s Series) SetTime(m Metric, moment time.Time) { s.Set(m, float64(moment.UnixMilli())/1000) }

// Source reports on one kind.
type Source func(ctx context.Context, cache client.Reader, series Series) error

// Each reports on every object of a kind that a controller watches. report gets a Series that has the object's
// namespace, and must not change the object, which is the cache's own.
func Each[O client.Object](emptyList client.ObjectList, report func(context.Context, O, Series)) Source {
	return func(ctx context.Context, cache client.Reader, series Series) error {
		list := emptyList.DeepCopyObject().(client.ObjectList)
		if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		return meta.EachListItem(list, func(item runtime.Object) error {
			object := item.(O)
			report(ctx, object, series.With(object.GetNamespace()))
			return nil
		})
	}
}

// Serve reports from the sources while the manager leads. Only then do probes run, and no series comes twice.
func Serve(m manager.Manager, sources ...Source) error {
	return m.Add(manager.RunnableFunc(func(ctx context.Context) error {
		c := &collector{}
		c.scrape.Store(new(func(series Series) {
			ctx, cancel := context.WithTimeout(ctx, cacheWait)
			defer cancel()
			for _, source := range sources {
				if err := source(ctx, m.GetCache(), series); err != nil {
					log.FromContext(ctx).Error(err, "A scrape lacks some series")
				}
			}
		}))
		if err := ctrlmetrics.Registry.Register(c); err != nil {
			return err
		}
		leader.Inc()
		<-ctx.Done()
		leader.Dec()
		c.scrape.Store(nil)
		return nil
	}))
}

// collector describes nothing, so that the operators of parallel tests can share the process's one registry.
// Such a collector cannot be unregistered, and falls silent instead.
type collector struct{ scrape atomic.Pointer[func(Series)] }

func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	if scrape := c.scrape.Load(); scrape != nil {
		(*scrape)(Series{out: out})
	}
}
