package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Patience bounds the waits that make no claim about speed. It allows for image pulls and a busy machine.
	Patience     = 4 * time.Minute
	pollInterval = 250 * time.Millisecond
)

// Eventually calls check until it returns nil, and reports its last error if time runs out.
func (s *Scope) Eventually(what string, timeout time.Duration, check func() error) {
	s.Helper()
	deadline := time.Now().Add(timeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			s.Fatalf("waited %s for %s: %v", timeout, what, err)
		}
		time.Sleep(pollInterval)
	}
}

// Throughout calls check for the whole duration, and ends the test at its first error.
func (s *Scope) Throughout(what string, duration time.Duration, check func() error) {
	s.Helper()
	for began := time.Now(); time.Since(began) < duration; time.Sleep(pollInterval) {
		if err := check(); err != nil {
			s.Fatalf("expected %s for %s, but after %s: %v", what, duration, time.Since(began).Round(pollInterval), err)
		}
	}
}

// WaitReady waits until the named object, which may be a pod, is Ready, and reads it into object.
func (s *Scope) WaitReady(object client.Object, name string) {
	s.Helper()
	s.WaitCondition(object, name, "Ready", metav1.ConditionTrue)
}

// WaitCondition waits until a condition has the status for the object's current generation.
func (s *Scope) WaitCondition(object client.Object, name, conditionType string, status metav1.ConditionStatus) {
	s.Helper()
	s.Eventually(fmt.Sprintf("%s=%s on %T %s", conditionType, status, object, name), Patience, func() error {
		if err := s.TryGet(object, name); err != nil {
			return err
		}
		return checkCondition(object, conditionType, status)
	})
}

// WaitEvent waits for an Event with the reason about the named object.
func (s *Scope) WaitEvent(name, reason string) {
	s.Helper()
	s.Eventually("an Event "+reason+" about "+name, Patience, func() error {
		var events eventsv1.EventList
		err := s.Client.List(s.Context(), &events, client.InNamespace(s.Namespace), client.MatchingFields{"regarding.name": name, "reason": reason})
		if err == nil && len(events.Items) == 0 {
			err = errors.New("there is none")
		}
		return err
	})
}

// WaitGone waits until the named object no longer exists.
func (s *Scope) WaitGone(object client.Object, name string) {
	s.Helper()
	s.Eventually(fmt.Sprintf("the removal of %T %s", object, name), Patience, func() error {
		switch err := s.TryGet(object, name); {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		default:
			return fmt.Errorf("it exists, with the finalizers %v", object.GetFinalizers())
		}
	})
}

// IsTrue reports whether a condition is true for the object's current generation.
func IsTrue(object client.Object, conditionType string) bool {
	return checkCondition(object, conditionType, metav1.ConditionTrue) == nil
}

func checkCondition(object client.Object, conditionType string, status metav1.ConditionStatus) error {
	// Kinds share no Go interface for conditions, but they share the JSON.
	var view struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	encoded, err := json.Marshal(object)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(encoded, &view); err != nil {
		return err
	}
	switch condition := meta.FindStatusCondition(view.Status.Conditions, conditionType); {
	case condition == nil:
		return errors.New("it has no such condition")
	case condition.ObservedGeneration != 0 && condition.ObservedGeneration != object.GetGeneration():
		return fmt.Errorf("the condition is of generation %d, not %d", condition.ObservedGeneration, object.GetGeneration())
	case condition.Status != status:
		return fmt.Errorf("it is %s (%s): %s", condition.Status, condition.Reason, condition.Message)
	}
	return nil
}
