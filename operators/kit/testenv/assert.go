package testenv

import (
	"errors"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// patience is long because it only bounds a failure: a busy machine must not fail a test.
const patience = 90 * time.Second

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually retries check until it returns nil, and otherwise ends the test with its last error.
func Eventually(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still failing after %s: %v", patience, err)
		}
	}
}

// awaitRight waits until the authorizer, which works from a cache, knows of a new binding.
func (c *Cluster) awaitRight(t *testing.T, user, namespace string, rule rbacv1.PolicyRule) {
	t.Helper()
	attributes := &authorizationv1.ResourceAttributes{Namespace: namespace, Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0]}
	if len(rule.ResourceNames) > 0 {
		attributes.Name = rule.ResourceNames[0]
	}
	Eventually(t, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: attributes}}
		if err := c.Create(t.Context(), review); err != nil || review.Status.Allowed {
			return err
		}
		return errors.New("the binding is not in force")
	})
}
