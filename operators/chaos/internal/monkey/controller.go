// Package monkey is the controller of Monkeys.
package monkey

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/schedule"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=chaos.windlass.dev,resources=monkeys,verbs=list;watch
// +kubebuilder:rbac:groups=chaos.windlass.dev,resources=monkeys/status,verbs=update;patch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list
// +kubebuilder:rbac:groups="",resources=pods/eviction,verbs=create
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

type reconciler struct {
	client client.Client
	// uncached reads pods, which are needed too seldom to cache a cluster's, and the label that allows a strike.
	uncached client.Reader
	core     rest.Interface
	events   events.EventRecorder
}

// Setup adds the controller to the operator.
func Setup(rt *startup.Runtime) error {
	core, err := corev1client.NewForConfigAndClient(rt.GetConfig(), rt.GetHTTPClient())
	if err != nil {
		return err
	}
	r := &reconciler{client: rt.GetClient(), uncached: rt.GetAPIReader(), core: core.RESTClient(), events: rt.GetEventRecorder(rt.Name)}
	return ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&chaosv1.Monkey{}).
		WatchesMetadata(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.monkeysIn), builder.WithPredicates(predicate.LabelChangedPredicate{})).
		Complete(reconcile.AsReconciler(r.client, r))
}

func (r *reconciler) monkeysIn(ctx context.Context, namespace client.Object) (requests []ctrl.Request) {
	var monkeys chaosv1.MonkeyList
	_ = r.client.List(ctx, &monkeys, client.InNamespace(namespace.GetName())) // It fails for a namespace that is not watched.
	for i := range monkeys.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&monkeys.Items[i])})
	}
	return requests
}

// Reconcile stores a run before it strikes, and only the pass whose write succeeded strikes. So neither a restart
// nor a stale cache strikes twice.
func (r *reconciler) Reconcile(ctx context.Context, monkey *chaosv1.Monkey) (ctrl.Result, error) {
	if monkey.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	before, now := monkey.DeepCopy(), time.Now()
	selector, calendar, obstacle := r.permission(ctx, monkey)
	if _, stalled := errors.AsType[*outcome.Problem](obstacle); obstacle != nil && !stalled {
		return ctrl.Result{}, r.reportFailedRead(ctx, before, obstacle)
	}
	due := advance(monkey, calendar, obstacle == nil && !monkey.Spec.Suspend, now)
	if due || recovering(monkey) != nil {
		var pods corev1.PodList
		if err := r.uncached.List(ctx, &pods, client.InNamespace(monkey.Namespace)); err != nil {
			return ctrl.Result{}, r.reportFailedRead(ctx, before, err)
		}
		if due {
			choose(monkey, selector, pods.Items, now)
		} else {
			follow(monkey, pods.Items, now)
		}
	}

	monkey.Status.ObservedGeneration = monkey.Generation
	_, _ = outcome.SetReady(&monkey.Status.Conditions, monkey.Generation, summary(monkey), errors.Join(obstacle, recovering(monkey))) // Watches end a stall.
	written, err := outcome.WriteStatus(ctx, r.client, before, monkey)
	if written && obstacle != nil {
		outcome.Announce(r.events, monkey, before.Status.Conditions, monkey.Status.Conditions)
	}
	if written && due {
		err = r.strike(ctx, monkey)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: nextLook(monkey, time.Now())}, nil
}

// reportFailedRead changes only the conditions of the stored Monkey, so that the failure costs no run its turn.
func (r *reconciler) reportFailedRead(ctx context.Context, stored *chaosv1.Monkey, failure error) error {
	monkey := stored.DeepCopy()
	monkey.Status.ObservedGeneration = monkey.Generation
	_, failure = outcome.SetReady(&monkey.Status.Conditions, monkey.Generation, "", failure)
	_, err := outcome.WriteStatus(ctx, r.client, stored, monkey)
	return errors.Join(failure, err)
}

// permission reads the spec, and returns an outcome.Stall if the Monkey may not act. calendar is nil without a schedule.
func (r *reconciler) permission(ctx context.Context, monkey *chaosv1.Monkey) (selector labels.Selector, calendar schedule.Schedule, err error) {
	if selector, err = monkey.Spec.ParseSelector(); err != nil {
		return nil, nil, outcome.Stall("InvalidSelector", "spec.selector: %v", err)
	}
	if monkey.Spec.Schedule != "" {
		if calendar, err = schedule.Parse(monkey.Spec.Schedule, monkey.Spec.TimeZone); err != nil {
			return nil, nil, outcome.Stall("InvalidSchedule", "spec.schedule: %v", err)
		}
	}
	var namespace corev1.Namespace
	if err = r.uncached.Get(ctx, client.ObjectKey{Name: monkey.Namespace}, &namespace); err == nil && namespace.Labels[chaosv1.EnabledLabel] != "true" {
		err = outcome.Stall("NamespaceNotEnabled", "Nothing is evicted until you run: kubectl label namespace %s %s=true", monkey.Namespace, chaosv1.EnabledLabel)
	}
	return selector, calendar, err
}
