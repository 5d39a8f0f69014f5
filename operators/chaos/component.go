// Package chaos assembles the chaos operator. It is a program of its own because it alone may evict pods.
package chaos

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/chaos/internal/monkey"
	"windlass.dev/operators/kit/startup"
)

// Component describes the operator, for main and for tests.
func Component() startup.Component {
	return startup.Component{
		Name:        "chaos-operator",
		AddToScheme: []func(*runtime.Scheme) error{chaosv1.AddToScheme},
		Setup: func(_ context.Context, rt *startup.Runtime) error {
			return errors.Join(monkey.Setup(rt), serveMetrics(rt))
		},
	}
}
