package chaos

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/kit/metrics"
	"windlass.dev/operators/kit/startup"
)

func serveMetrics(rt *startup.Runtime) error {
	return metrics.Serve(rt, metrics.Readiness(&chaosv1.MonkeyList{}, func(o *chaosv1.Monkey) []metav1.Condition { return o.Status.Conditions }))
}
