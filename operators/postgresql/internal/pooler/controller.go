// Package pooler reconciles Pooler objects. It gives each its pods, Service and credentials, and reports what a query
// through them finds. Where the clients go is for the pods to decide.
package pooler

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8slabels "k8s.io/apimachinery/pkg/labels"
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
)

// +kubebuilder:rbac:groups=database.windlass.dev,resources=poolers,verbs=get;list;watch
// +kubebuilder:rbac:groups=database.windlass.dev,resources=poolers/status,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch

// DefaultImage is the CloudNativePG project's build of PgBouncer.
const DefaultImage = "ghcr.io/cloudnative-pg/pgbouncer:1.25.2"

var kind = labels.Kind{Name: "pooler", Operator: databasev1.Operator}

type reconciler struct {
	children.Writer
	agentImage, defaultImage string
	pullSecrets              children.PullSecrets
	probes                   *probe.Set[target, string]
	events                   events.EventRecorder
}

// Children returns the kinds of children that no Postgresql has.
func Children() []client.Object { return []client.Object{&appsv1.Deployment{}} }

// Setup adds the controller to the operator.
func Setup(rt *startup.Runtime, agentImage, defaultImage string, pullSecrets children.PullSecrets) error {
	r := &reconciler{
		Writer: children.NewWriter(rt, kind), agentImage: agentImage, defaultImage: defaultImage, pullSecrets: pullSecrets,
		probes: newProbes(reach.New(rt.GetConfig(), rt.Options.PortForward)), events: rt.GetEventRecorder(rt.Name),
	}
	builder := ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&databasev1.Pooler{}).WatchesRawSource(r.probes).
		Watches(&databasev1.Postgresql{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, server client.Object) []ctrl.Request {
			return r.poolersOf(ctx, server.GetNamespace(), server.GetName())
		}))
	for _, child := range append(Children(), &corev1.Pod{}, &corev1.Service{}, &corev1.Secret{}, &corev1.ServiceAccount{},
		&rbacv1.Role{}, &rbacv1.RoleBinding{}, &policyv1.PodDisruptionBudget{}) {
		builder = builder.Watches(child, handler.EnqueueRequestsFromMapFunc(r.concerned))
	}
	return builder.Complete(r)
}

// concerned returns the pooler that an object belongs to, or those that use a server's Secret.
func (r *reconciler) concerned(ctx context.Context, object client.Object) []ctrl.Request {
	owner := client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[labels.Instance]}
	switch _, isSecret := object.(*corev1.Secret); {
	case object.GetLabels()[labels.Name] == kind.Name:
		return []ctrl.Request{{NamespacedName: owner}}
	case object.GetLabels()[labels.Name] == databasev1.PostgresqlLabel && isSecret:
		return r.poolersOf(ctx, owner.Namespace, owner.Name)
	}
	return nil
}

func (r *reconciler) poolersOf(ctx context.Context, namespace, server string) (requests []ctrl.Request) {
	var poolers databasev1.PoolerList
	_ = r.List(ctx, &poolers, client.InNamespace(namespace)) // The cache fails only when the operator stops.
	for _, p := range poolers.Items {
		if string(p.Spec.Postgresql) == server {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&p)})
		}
	}
	return requests
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	p := &databasev1.Pooler{}
	if err := r.Get(ctx, request.NamespacedName, p); apierrors.IsNotFound(err) || err == nil && p.DeletionTimestamp != nil {
		r.probes.Sync(request.NamespacedName) // The garbage collector deletes the children.
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	before := p.DeepCopy()
	p.Status.ObservedGeneration, p.Status.Host = p.Generation, p.Child()+"."+p.Namespace+".svc"
	p.Status.Selector = k8slabels.FormatLabels(kind.Selector(p.Name))

	s, serverErr := r.findServer(ctx, p)
	var childrenErr error
	if s != nil {
		childrenErr = r.ensureChildren(ctx, p, s)
	}
	result, failure := outcome.SetReady(&p.Status.Conditions, p.Generation, "a query works through every pod",
		errors.Join(serverErr, childrenErr, r.inspect(ctx, p, s)))
	written, err := outcome.WriteStatus(ctx, r, before, p)
	if written {
		outcome.Announce(r.events, p, before.Status.Conditions, p.Status.Conditions)
	}
	if err := errors.Join(failure, err); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}
