// Package outcome turns the result of a reconcile pass into conditions, one status write, events and a retry.
package outcome

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The condition types that kstatus, Flux and Argo CD read.
const (
	Ready       = "Ready"
	Reconciling = "Reconciling"
	Stalled     = "Stalled"
)

const (
	// Not every cause of a stall is watched: a foreign object in the way is not in our cache.
	stalledRecheck = 10 * time.Second
	maxMessage     = 1000 // An event's note holds 1 kB.
)

// Problem is an error that says why an object is not ready, in words meant for its status.
type Problem struct {
	Reason  string
	Message string
	// Stalled means that only the user can put it right.
	Stalled bool
}

func (p *Problem) Error() string { return p.Message }

// Wait reports a state that should pass by itself. A watch or a probe must wake the reconciler when it does.
func Wait(reason, format string, args ...any) error {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Stall reports a state that the user must change. The message should name the cause and the fix.
func Stall(reason, format string, args ...any) error {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Stalled: true}
}

// SetReady sets Ready, Reconciling and Stalled from the errors of a pass, joined with errors.Join.
// A stall is shown before a failure, and a failure before a wait. It returns what Reconcile should.
func SetReady(conditions *[]metav1.Condition, generation int64, readyMessage string, err error) (ctrl.Result, error) {
	var result ctrl.Result
	stall, failure, wait := classify(err)
	ready := metav1.Condition{Type: Ready, Status: metav1.ConditionFalse, ObservedGeneration: generation}
	detail := Reconciling
	switch {
	case stall != nil:
		ready.Reason, ready.Message, detail = stall.Reason, stall.Message, Stalled
		if failure == nil {
			result.RequeueAfter = stalledRecheck
		}
	case failure != nil:
		ready.Reason, ready.Message = "Retrying", failure.Error()
	case wait != nil:
		ready.Reason, ready.Message = wait.Reason, wait.Message
	default:
		ready.Status, ready.Reason, ready.Message, detail = metav1.ConditionTrue, Ready, readyMessage, ""
	}
	ready.Message = Shorten(ready.Message)
	meta.SetStatusCondition(conditions, ready)
	for _, kind := range []string{Reconciling, Stalled} {
		if kind != detail {
			meta.RemoveStatusCondition(conditions, kind)
			continue
		}
		ready.Type, ready.Status = kind, metav1.ConditionTrue
		meta.SetStatusCondition(conditions, ready)
	}
	return result, failure
}

// Shorten cuts a message to what an Event can hold.
func Shorten(message string) string {
	if len(message) > maxMessage {
		return strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	return message
}

// classify returns the first error of each class in a tree of joined errors.
func classify(err error) (stall *Problem, failure error, wait *Problem) { //nolint:revive,staticcheck // The order is the order of precedence.
	var visit func(error)
	visit = func(err error) {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			for _, part := range joined.Unwrap() {
				visit(part)
			}
			return
		}
		problem, isProblem := errors.AsType[*Problem](err)
		switch {
		case isProblem && errors.Unwrap(err) != nil:
			visit(errors.Unwrap(err)) // It may wrap a join, whose first problem would hide the rest.
		case !isProblem && failure == nil:
			failure = err
		case isProblem && problem.Stalled && stall == nil:
			stall = problem
		case isProblem && !problem.Stalled && wait == nil:
			wait = problem
		}
	}
	visit(err)
	return stall, failure, wait
}

// WriteStatus stores after's status if it differs from before's, and reports whether it did.
// A conflict is no error: the newer object that caused it starts another pass.
func WriteStatus(ctx context.Context, c client.Client, before, after client.Object) (written bool, err error) {
	if equality.Semantic.DeepEqual(before, after) {
		return false, nil
	}
	err = c.Status().Update(ctx, after)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Announce emits an event when the reason of the Ready condition has changed.
func Announce(recorder events.EventRecorder, object client.Object, before, after []metav1.Condition) {
	was, now := meta.FindStatusCondition(before, Ready), meta.FindStatusCondition(after, Ready)
	if now == nil || was != nil && was.Reason == now.Reason {
		return
	}
	kind := corev1.EventTypeNormal
	lostReadiness := was != nil && was.Status == metav1.ConditionTrue && was.ObservedGeneration == now.ObservedGeneration
	if lostReadiness || meta.IsStatusConditionTrue(after, Stalled) {
		kind = corev1.EventTypeWarning
	}
	recorder.Eventf(object, nil, kind, now.Reason, "Reconcile", "%s", now.Message)
}
