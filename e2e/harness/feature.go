// Package harness holds the steps that journeys, fault tests and benchmarks on kind are made of.
//
//	harness.Run(t, features.New("book").
//		Assess("becomes Ready", harness.Step(func(s *harness.Scope) {
//			s.ApplySample("book.yaml")
//			s.WaitReady(&libraryv1.Book{}, "david-copperfield")
//		})))
package harness

import (
	"context"
	"testing"

	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"
)

type scopeKey struct{}

// Run runs a feature in a namespace of its own, on the cluster that `make up` creates.
func Run(t *testing.T, feature *features.FeatureBuilder) {
	t.Helper()
	Connect(t, DevelopmentCluster).Run(t, feature)
}

// Run runs a feature in a namespace of its own.
func (c *Cluster) Run(t *testing.T, feature *features.FeatureBuilder) {
	t.Helper()
	scope := c.NewScope(t)
	config := envconf.New().WithClient(c.framework).WithNamespace(scope.Namespace)
	env.NewWithConfig(config).WithContext(context.WithValue(t.Context(), scopeKey{}, scope)).Test(t, feature.Feature())
}

// Step turns a function into a step of a feature. A fatal failure skips the feature's later assessments.
func Step(step func(*Scope)) features.Func {
	return func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		t.Helper()
		scope, ok := ctx.Value(scopeKey{}).(*Scope)
		if !ok {
			t.Fatal("a harness step must be run by harness.Run")
		}
		step(&Scope{TB: t, Cluster: scope.Cluster, Namespace: scope.Namespace})
		return ctx
	}
}
