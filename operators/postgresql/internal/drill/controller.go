// Package drill reconciles RestoreDrill objects. A run's whole state is its status and its scratch server,
// so it goes on after the operator restarts.
package drill

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/runs"
)

// +kubebuilder:rbac:groups=database.windlass.dev,resources=restoredrills,verbs=get;list;watch
// +kubebuilder:rbac:groups=database.windlass.dev,resources=restoredrills/status,verbs=update
// +kubebuilder:rbac:groups=database.windlass.dev,resources=postgresqls,verbs=create;delete

type reconciler struct {
	children.Writer
	exams  *probe.Set[exam, verdict]
	events events.EventRecorder
}

// Setup adds the controller to the operator.
func Setup(rt *startup.Runtime) error {
	r := &reconciler{
		Writer: children.NewWriter(rt, labels.Kind{Name: "restoredrill", Operator: databasev1.Operator}),
		exams:  newExams(reach.New(rt.GetConfig(), rt.Options.PortForward)), events: rt.GetEventRecorder(rt.Name),
	}
	return ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&databasev1.RestoreDrill{}).
		Watches(&databasev1.Postgresql{}, handler.EnqueueRequestsFromMapFunc(r.drillsOf)).WatchesRawSource(r.exams).Complete(r)
}

// drillsOf returns the drills whose source or scratch a server is.
func (r *reconciler) drillsOf(ctx context.Context, server client.Object) (requests []ctrl.Request) {
	var drills databasev1.RestoreDrillList
	_ = r.List(ctx, &drills, client.InNamespace(server.GetNamespace())) // The cache fails only when the operator stops.
	for _, d := range drills.Items {
		if string(d.Spec.Postgresql) == server.GetName() || string(d.Scratch()) == server.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&d)})
		}
	}
	return requests
}

func runsOf(d *databasev1.RestoreDrill) runs.Runs {
	return runs.Runs{Timing: d.Spec.Timing, RunsStatus: &d.Status.RunsStatus}
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	d := &databasev1.RestoreDrill{}
	if err := r.Get(ctx, request.NamespacedName, d); apierrors.IsNotFound(err) || err == nil && d.DeletionTimestamp != nil {
		r.exams.Sync(request.NamespacedName) // The garbage collector deletes the scratch server.
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	before, now := d.DeepCopy(), time.Now()
	// The scratch server follows the stored status, so a write that is lost leaves none behind and repeats no restore.
	wasRunning := runsOf(d).Running()
	scheduleErr := runsOf(d).Advance(now)
	var runErr error
	if wasRunning {
		runErr = r.pursue(ctx, d, now)
	} else {
		r.exams.Sync(request.NamespacedName)
		runErr = r.removeScratch(ctx, d)
	}
	result, failure := describe(d, scheduleErr, runErr, now)
	written, err := outcome.WriteStatus(ctx, r, before, d)
	if written {
		outcome.Announce(r.events, d, before.Status.Conditions, d.Status.Conditions)
		if wasRunning && !runsOf(d).Running() && d.Status.LastRun.Failure == "" {
			r.events.Eventf(d, nil, corev1.EventTypeNormal, "Passed", "Reconcile", "%s", summary(d.Status.LastSuccess))
		}
	}
	if err := errors.Join(failure, err); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

func describe(d *databasev1.RestoreDrill, scheduleErr, runErr error, now time.Time) (ctrl.Result, error) {
	history, passed := runsOf(d), d.Status.LastSuccess
	if history.Running() && runErr == nil {
		runErr = outcome.Wait(reasonRestoring, "run %d is starting", history.LastRun.Number)
	}
	// A routine run is no reason for an alert: the last one's proof stands until this one ends.
	if problem, ok := errors.AsType[*outcome.Problem](runErr); ok && (problem.Reason == reasonRestoring || problem.Reason == reasonChecking) &&
		passed != nil && passed.Run == history.LastRun.Number-1 {
		runErr = nil
	}
	result, err := history.Describe(d.Generation, summary(passed), errors.Join(scheduleErr, runErr), now)
	if history.Running() {
		if left := max(deadline(d).Sub(now), time.Millisecond); result.RequeueAfter == 0 || left < result.RequeueAfter {
			result.RequeueAfter = left
		}
	}
	return result, err
}

func summary(passed *databasev1.PassedDrill) string {
	if passed == nil {
		return "waiting for the first run"
	}
	return fmt.Sprintf("run %d restored in %s, and read %d rows of %d tables", passed.Run, passed.TimeToReady.Duration, passed.Rows, passed.Tables)
}
