package drill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/connect"
)

// The reasons of a run that is going well.
const (
	reasonRestoring = "Restoring"
	reasonChecking  = "Checking"
)

func deadline(d *databasev1.RestoreDrill) time.Time {
	return d.Status.LastRun.StartedAt.Add(d.Spec.Timeout.Length())
}

// pursue takes the run one step on. It returns what the run waits for, or nil once it has ended.
func (r *reconciler) pursue(ctx context.Context, d *databasev1.RestoreDrill, now time.Time) error {
	pending := r.step(ctx, d, now)
	if pending != nil && !now.Before(deadline(d)) {
		runsOf(d).End(now, fmt.Sprintf("spec.timeout of %s has passed: %v", d.Spec.Timeout, pending))
		return nil
	}
	return pending
}

func (r *reconciler) step(ctx context.Context, d *databasev1.RestoreDrill, now time.Time) error {
	scratch, err := r.ensureScratch(ctx, d)
	if err != nil {
		return err
	}
	ready := meta.FindStatusCondition(scratch.Status.Conditions, outcome.Ready)
	stalled := meta.IsStatusConditionTrue(scratch.Status.Conditions, outcome.Stalled)
	switch {
	case ready == nil:
		return outcome.Wait(reasonRestoring, "Postgresql %s is starting", scratch.Name)
	case stalled && ready.Reason == "RestoreFailed":
		runsOf(d).End(now, ready.Message)
		return nil
	case stalled:
		return outcome.Stall("ScratchStalled", "Postgresql %s: %s", scratch.Name, ready.Message)
	case ready.Status != metav1.ConditionTrue:
		return outcome.Wait(reasonRestoring, "Postgresql %s: %s", scratch.Name, ready.Message)
	}
	found, err := r.examine(ctx, d, scratch)
	if err != nil {
		return err
	}
	runsOf(d).End(now, found.failure)
	if found.failure == "" {
		d.Status.LastSuccess = &databasev1.PassedDrill{
			Run: d.Status.LastRun.Number, CompletedAt: metav1.NewTime(now).Rfc3339Copy(), Restore: scratch.Status.Restore,
			TimeToReady: metav1.Duration{Duration: ready.LastTransitionTime.Sub(scratch.CreationTimestamp.Time)},
			Tables:      found.tables, Rows: found.rows,
		}
	}
	return nil
}

// examine starts the checks, and returns their verdict once there is one.
func (r *reconciler) examine(ctx context.Context, d *databasev1.RestoreDrill, scratch *databasev1.Postgresql) (verdict, error) {
	primary, primaryErr := connect.Find(ctx, r, scratch)
	login, loginErr := connect.AppLogin(ctx, r, scratch)
	checks, checksErr := json.Marshal(d.Spec.Checks)
	if err := errors.Join(primaryErr, loginErr, checksErr); err != nil {
		return verdict{}, err
	}
	wanted := exam{scratch: scratch.UID, primary: primary, login: login, checks: string(checks)}
	found, answered := r.exams.Sync(client.ObjectKeyFromObject(d), wanted)[wanted]
	switch {
	case !answered:
		return found, outcome.Wait(reasonChecking, "checking the data in Postgresql %s", scratch.Name)
	case found.interrupted:
		return found, outcome.Wait(reasonChecking, "the connection to Postgresql %s failed; checking its data again", scratch.Name)
	}
	return found, nil
}
