// Package runs keeps the status of a resource that runs once or on a schedule.
package runs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/schedule"
)

// Runs is one resource's timing and status.
type Runs struct {
	databasev1.Timing
	*databasev1.RunsStatus
}

// Scheduled reports whether it runs more than once.
func (r Runs) Scheduled() bool { return strings.TrimSpace(r.Schedule) != "" }

// Running reports whether a run is under way.
func (r Runs) Running() bool { return r.LastRun != nil && r.LastRun.EndedAt == nil }

// Finished reports whether its only run has ended.
func (r Runs) Finished() bool { return !r.Scheduled() && r.LastRun != nil && !r.Running() }

// Advance starts a run if one is due, and moves the next one on. A time that passed while the operator was down is
// made up for, once. One that passes during a run is not.
func (r Runs) Advance(now time.Time) error {
	planned := cmp.Or(r.NextRunAt, &metav1.Time{}).Time
	r.NextRunAt = nil
	if !r.Scheduled() {
		if r.LastRun == nil && !r.Suspend {
			r.Start(now)
		}
		return nil
	}
	calendar, err := schedule.Parse(r.Schedule, r.TimeZone)
	if err != nil {
		return outcome.Stall("ScheduleInvalid", "%v", err)
	}
	if r.Suspend {
		return nil
	}
	due, next := schedule.Advance(calendar, planned, cmp.Or(r.LastRun, &databasev1.Run{}).StartedAt.Time, now)
	if due && !r.Running() {
		r.Start(now)
	}
	r.NextRunAt = new(metav1.NewTime(next))
	return nil
}

// Start begins a run.
func (r Runs) Start(now time.Time) {
	run := &databasev1.Run{Number: 1, StartedAt: micro(now)}
	if r.LastRun != nil {
		run.Number += r.LastRun.Number
	}
	r.LastRun = run
}

// End ends the run. An empty failure is a success.
func (r Runs) End(now time.Time, failure string) {
	r.LastRun.EndedAt, r.LastRun.Failure = new(micro(now)), outcome.Shorten(failure)
}

func micro(t time.Time) metav1.MicroTime { return metav1.NewMicroTime(t.Truncate(time.Microsecond)) }

// Describe sets the conditions from the problems of a pass and the last run, and returns what Reconcile should.
func (r Runs) Describe(generation int64, readyMessage string, problems error, now time.Time) (ctrl.Result, error) {
	switch {
	case problems != nil:
	case r.LastRun != nil && r.LastRun.Failure != "":
		problems = outcome.Stall(databasev1.ConditionFailed, "%s", r.LastRun.Failure)
	case r.LastRun == nil && r.Suspend:
		problems = outcome.Wait("Suspended", "it runs once spec.suspend is unset")
	}
	r.ObservedGeneration = generation
	result, err := outcome.SetReady(&r.Conditions, generation, readyMessage, problems)
	meta.RemoveStatusCondition(&r.Conditions, databasev1.ConditionComplete)
	meta.RemoveStatusCondition(&r.Conditions, databasev1.ConditionFailed)
	if r.Finished() {
		end := metav1.Condition{
			Type: databasev1.ConditionComplete, Status: metav1.ConditionTrue, Message: readyMessage, ObservedGeneration: generation,
			LastTransitionTime: metav1.NewTime(r.LastRun.EndedAt.Truncate(time.Second)),
		}
		if r.LastRun.Failure != "" {
			end.Type, end.Message = databasev1.ConditionFailed, r.LastRun.Failure
		}
		end.Reason = end.Type
		meta.SetStatusCondition(&r.Conditions, end)
		slices.SortFunc(r.Conditions, func(a, b metav1.Condition) int { return strings.Compare(a.Type, b.Type) })
		return ctrl.Result{}, err
	}
	if r.NextRunAt != nil && err == nil {
		if wait := max(r.NextRunAt.Sub(now), time.Millisecond); result.RequeueAfter == 0 || wait < result.RequeueAfter {
			result.RequeueAfter = wait
		}
	}
	return result, err
}
