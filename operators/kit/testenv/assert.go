package testenv

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// ReadySays returns an error unless the Ready condition is of the generation, and its "reason: message" holds the text.
func ReadySays(conditions []metav1.Condition, generation int64, text string) error {
	ready := meta.FindStatusCondition(conditions, "Ready")
	if ready == nil || ready.ObservedGeneration != generation || !strings.Contains(ready.Reason+": "+ready.Message, text) {
		return fmt.Errorf("generation %d has %+v, want %q", generation, ready, text)
	}
	return nil
}

// AwaitEvent waits for an Event about an object.
func (c *Cluster) AwaitEvent(t *testing.T, object client.Object, reason, inNote string) {
	t.Helper()
	Eventually(t, func() error {
		var events eventsv1.EventList
		Must(t, c.List(t.Context(), &events, client.InNamespace(object.GetNamespace()), client.MatchingFields{"regarding.name": object.GetName(), "reason": reason}))
		if !slices.ContainsFunc(events.Items, func(event eventsv1.Event) bool { return strings.Contains(event.Note, inNote) }) {
			return fmt.Errorf("none of %d %s events says %q", len(events.Items), reason, inNote)
		}
		return nil
	})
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
