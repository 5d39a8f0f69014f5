// Package greeting is the controller of Greetings. It reacts to each thing that can happen to a resource, although it
// is never told which happened: it finds that out by comparing the resource with its status.
package greeting

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=library.windlass.dev,resources=greetings,verbs=list;watch;patch
// +kubebuilder:rbac:groups=library.windlass.dev,resources=greetings/status,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;patch

// The occasions, which are the reasons of the Events.
const created, updated, timer, resumed, deleted = "Created", "Updated", "Timer", "Resumed", "Deleted"

type reconciler struct {
	children children.Writer
	events   events.EventRecorder
	// seen holds the UID of each Greeting that this process has said.
	seen sync.Map
}

// Setup adds the controller to the operator.
func Setup(rt *startup.Runtime) error {
	r := &reconciler{
		children: children.NewWriter(rt, labels.Kind{Name: libraryv1.GreetingLabel, Operator: libraryv1.Operator}),
		events:   rt.GetEventRecorder(rt.Name),
	}
	return ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).
		For(&libraryv1.Greeting{}).Owns(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(rt.GetClient(), r))
}

// Reconcile keeps the ConfigMap, and says the message if there is an occasion.
func (r *reconciler) Reconcile(ctx context.Context, greeting *libraryv1.Greeting) (ctrl.Result, error) {
	if greeting.DeletionTimestamp != nil {
		return ctrl.Result{}, r.farewell(ctx, greeting)
	}
	if held, err := r.children.Hold(ctx, greeting); !held {
		return ctrl.Result{}, err
	}
	before, status := greeting.DeepCopy(), &greeting.Status

	configMap := corev1ac.ConfigMap(greeting.ConfigMapName(), greeting.Namespace).WithData(map[string]string{libraryv1.MessageKey: greeting.Spec.Message})
	problem := children.Apply(ctx, r.children, greeting, configMap, corev1ac.ExtractConfigMap)
	occasion := occasionFor(greeting, time.Now())
	if occasion != "" {
		status.Count, status.GreetedAt = status.Count+1, new(metav1.NowMicro())
	}
	status.ObservedGeneration, status.ConfigMap = greeting.Generation, greeting.ConfigMapName()
	result, failure := outcome.SetReady(&status.Conditions, greeting.Generation, "ConfigMap "+status.ConfigMap+" has the message", problem)

	// The write comes first: it fails for a pass that saw an old status, which so says nothing twice.
	written, err := outcome.WriteStatus(ctx, r.children, before, greeting)
	if occasion == "" || written {
		if _, seen := r.seen.Swap(greeting.UID, nil); occasion != "" {
			r.say(ctx, greeting, occasion)
		} else if !seen {
			r.say(ctx, greeting, resumed)
		}
	}
	if err = errors.Join(failure, err); err != nil {
		return ctrl.Result{}, err
	}
	if left := max(time.Until(nextTime(greeting)), time.Millisecond); greeting.Spec.Interval != "" && (result.IsZero() || left < result.RequeueAfter) {
		result.RequeueAfter = left
	}
	return result, nil
}

func occasionFor(greeting *libraryv1.Greeting, now time.Time) string {
	switch {
	case greeting.Status.GreetedAt == nil:
		return created
	case greeting.Status.ObservedGeneration != greeting.Generation:
		return updated
	case greeting.Spec.Interval != "" && !now.Before(nextTime(greeting)):
		return timer
	}
	return ""
}

func nextTime(greeting *libraryv1.Greeting) time.Time {
	return greeting.Status.GreetedAt.Add(max(greeting.Spec.Interval.Length(), time.Second))
}

// farewell is what the finalizer waits for. The garbage collector deletes the ConfigMap.
func (r *reconciler) farewell(ctx context.Context, greeting *libraryv1.Greeting) error {
	if controllerutil.ContainsFinalizer(greeting, children.Finalizer) {
		r.say(ctx, greeting, deleted)
	}
	r.seen.Delete(greeting.UID)
	return r.children.Release(ctx, greeting)
}

func (r *reconciler) say(ctx context.Context, greeting *libraryv1.Greeting, occasion string) {
	ctrl.LoggerFrom(ctx).Info("Greeting", "occasion", occasion, "message", greeting.Spec.Message)
	r.events.Eventf(greeting, nil, corev1.EventTypeNormal, occasion, "Greet", "%s", outcome.Shorten(greeting.Spec.Message))
}
