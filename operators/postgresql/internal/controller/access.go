package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"

	"windlass.dev/operators/kit/children"
)

// ensureAccess gives the agents an account that reaches their own server's objects, by name, and nothing else.
func (r *reconciler) ensureAccess(ctx context.Context, s *server) error {
	names := s.Names()
	rule := func(group, resource string, names []string, verbs ...string) *rbacv1ac.PolicyRuleApplyConfiguration {
		return rbacv1ac.PolicyRule().WithAPIGroups(group).WithResources(resource).WithResourceNames(names...).WithVerbs(verbs...)
	}
	role := rbacv1ac.Role(names.Agent(), s.Namespace).WithRules(
		rule(corev1.GroupName, "secrets", []string{names.Agent()}, "watch"),
		rule(corev1.GroupName, "configmaps", []string{names.State()}, "get", "watch", "update", "patch"),
		rule(corev1.GroupName, "pods", names.Instances(), "get", "patch"),
		rule(discoveryv1.GroupName, "endpointslices", []string{names.ReadWrite()}, "get", "update"),
	)
	// Binding someone else's Role or account of the same name would hand out rights.
	if err := errors.Join(
		children.Apply(ctx, r.Writer, s.Postgresql, corev1ac.ServiceAccount(names.Agent(), s.Namespace), corev1ac.ExtractServiceAccount),
		children.Apply(ctx, r.Writer, s.Postgresql, role, rbacv1ac.ExtractRole),
	); err != nil {
		return err
	}
	binding := rbacv1ac.RoleBinding(names.Agent(), s.Namespace).
		WithRoleRef(rbacv1ac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(names.Agent())).
		WithSubjects(rbacv1ac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(s.Namespace).WithName(names.Agent()))
	err := children.Apply(ctx, r.Writer, s.Postgresql, binding, rbacv1ac.ExtractRoleBinding)
	s.hasAccount = err == nil
	return err
}
