package children

import (
	"context"
	"errors"

	rbacv1 "k8s.io/api/rbac/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1ac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Rule allows verbs on the named objects of one resource.
func Rule(group, resource string, names []string, verbs ...string) *rbacv1ac.PolicyRuleApplyConfiguration {
	return rbacv1ac.PolicyRule().WithAPIGroups(group).WithResources(resource).WithResourceNames(names...).WithVerbs(verbs...)
}

// Account applies a ServiceAccount for owner's pods, with a Role and a RoleBinding of the same name.
func (w Writer) Account(ctx context.Context, owner client.Object, name string, rules ...*rbacv1ac.PolicyRuleApplyConfiguration) error {
	namespace := owner.GetNamespace()
	// Binding someone else's Role or account of the same name would hand out rights.
	if err := errors.Join(
		Apply(ctx, w, owner, corev1ac.ServiceAccount(name, namespace), corev1ac.ExtractServiceAccount),
		Apply(ctx, w, owner, rbacv1ac.Role(name, namespace).WithRules(rules...), rbacv1ac.ExtractRole),
	); err != nil {
		return err
	}
	binding := rbacv1ac.RoleBinding(name, namespace).
		WithRoleRef(rbacv1ac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(name)).
		WithSubjects(rbacv1ac.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(namespace).WithName(name))
	return Apply(ctx, w, owner, binding, rbacv1ac.ExtractRoleBinding)
}
