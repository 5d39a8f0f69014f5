package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"windlass.dev/operators/kit/children"
)

// ensureAccess gives the agents an account that reaches their own server's objects, by name, and nothing else.
func (r *reconciler) ensureAccess(ctx context.Context, s *server) error {
	names := s.Names()
	err := r.Account(ctx, s.Postgresql, names.Agent(),
		children.Rule(corev1.GroupName, "secrets", []string{names.Agent()}, "watch"),
		children.Rule(corev1.GroupName, "configmaps", []string{names.State()}, "get", "watch", "update", "patch"),
		children.Rule(corev1.GroupName, "pods", names.Instances(), "get", "patch"),
		children.Rule(discoveryv1.GroupName, "endpointslices", []string{names.ReadWrite()}, "get", "update"),
	)
	s.hasAccount = err == nil
	return err
}
