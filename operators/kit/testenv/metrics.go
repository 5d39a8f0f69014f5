package testenv

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	dto "github.com/prometheus/client_model/go"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Metrics are the values of one namespace's series, by name and label values: "windlass_postgresql_up db".
// The values are in the order of their labels' names.
type Metrics map[string]float64

// Scrape returns what the components in this process report on a namespace. A name that promlint faults ends the test.
func Scrape(t *testing.T, namespace string) Metrics {
	t.Helper()
	families, err := ctrlmetrics.Registry.Gather()
	Must(t, err)
	families = slices.DeleteFunc(families, func(family *dto.MetricFamily) bool { return !strings.HasPrefix(family.GetName(), "windlass_") })
	if problems, err := promlint.NewWithMetricFamilies(families).Lint(); err != nil || len(problems) > 0 {
		t.Fatalf("promlint: %v %v", problems, err)
	}
	found := Metrics{}
	for _, family := range families {
		for _, series := range family.Metric {
			key, wanted := family.GetName(), false
			for _, label := range series.Label {
				switch label.GetName() {
				case "namespace":
					wanted = label.GetValue() == namespace
				case "job", "instance":
					t.Fatalf("%s has the label %s, which is Prometheus's own", family.GetName(), label.GetName())
				default:
					key += " " + label.GetValue()
				}
			}
			if wanted {
				found[key] = series.GetGauge().GetValue() + series.GetCounter().GetValue()
			}
		}
	}
	return found
}

// AwaitMetrics waits for a scrape that has these values, and returns all of it.
func AwaitMetrics(t *testing.T, namespace string, want Metrics) (got Metrics) {
	t.Helper()
	Eventually(t, func() error {
		got = Scrape(t, namespace)
		for key, value := range want {
			if actual, found := got[key]; !found || actual != value {
				return fmt.Errorf("%q is not %v in %v", key, value, got)
			}
		}
		return nil
	})
	return got
}
