package monkey

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/kit/schedule"
)

// lateness is how long after its time a scheduled run still starts. Later, nobody expects it.
const lateness = time.Minute

// advance reports whether a run is due, and moves the next one on.
func advance(monkey *chaosv1.Monkey, calendar schedule.Schedule, active bool, now time.Time) (due bool) {
	status := &monkey.Status
	if !active || calendar == nil {
		status.NextRunAt = nil
		// A dry run does not use up a Monkey's one run.
		return active && (status.LastRun == nil || status.LastRun.DryRun && status.LastRun.Generation != monkey.Generation)
	}
	var lastRun time.Time
	if status.LastRun != nil {
		lastRun = status.LastRun.At.Time
	}
	planned := cmp.Or(status.NextRunAt, &metav1.Time{}).Time
	due, next := schedule.Advance(calendar, planned, lastRun, now)
	status.NextRunAt = new(metav1.NewTime(next))
	return due && now.Sub(planned) < lateness
}

// nextLook returns how long nothing needs doing, or 0 for ever.
func nextLook(monkey *chaosv1.Monkey, now time.Time) (wait time.Duration) {
	if next := monkey.Status.NextRunAt; next != nil {
		wait = max(next.Sub(now), time.Millisecond)
	}
	if recovering(monkey) != nil {
		// A twentieth of the time so far bounds both the error of the measurement and its cost.
		if poll := min(max(now.Sub(monkey.Status.LastRun.At.Time)/20, 200*time.Millisecond), 5*time.Second); wait == 0 || poll < wait {
			return poll
		}
	}
	return wait
}
