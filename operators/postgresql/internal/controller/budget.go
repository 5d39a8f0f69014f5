package controller

import (
	"context"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"

	"windlass.dev/operators/kit/children"
)

// ensureBudget lets one instance at a time be evicted. A single instance has no budget, which would only block drains.
func (r *reconciler) ensureBudget(ctx context.Context, s *server) error {
	if s.Spec.Instances > 1 {
		budget := policyv1ac.PodDisruptionBudget(s.Names().Budget(), s.Namespace).WithSpec(policyv1ac.PodDisruptionBudgetSpec().
			WithSelector(metav1ac.LabelSelector().WithMatchLabels(kind.Selector(s.Name))).
			WithMinAvailable(intstr.FromInt32(s.Spec.Instances - 1)))
		return children.Apply(ctx, r.Writer, s.Postgresql, budget, policyv1ac.ExtractPodDisruptionBudget)
	}
	budget, err := children.Cached[policyv1.PodDisruptionBudget](ctx, r.Writer, s.Postgresql, s.Names().Budget())
	if budget != nil {
		return r.Remove(ctx, budget)
	}
	return err
}
