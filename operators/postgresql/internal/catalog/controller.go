// Package catalog keeps a server's databases and roles as its Database and DatabaseRole objects say. Each server has one
// keeper, with a goroutine and a session of its own, which compares all of them with one reading of the catalog.
package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/connect"
)

// +kubebuilder:rbac:groups=database.windlass.dev,resources=databases;databaseroles,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=database.windlass.dev,resources=databases/status;databaseroles/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create;delete

const serverIndex = "postgresql"

type reconciler struct {
	children.Writer
	open    reach.Opener
	events  events.EventRecorder
	keepers *probe.Set[target, time.Duration]
	// changedSecrets holds the key of each role whose passwordSecret must be read again.
	changedSecrets sync.Map
}

// target is what a keeper works on. A change cancels its pass, so a primary that hangs holds up no status or deletion.
type target struct {
	server  types.NamespacedName
	primary connect.Primary
	// obstacle says why there is no primary to work on. With gone, there will be none.
	obstacle outcome.Problem
	gone     bool
}

// Setup adds the controller to the operator.
func Setup(ctx context.Context, rt *startup.Runtime) error {
	r := &reconciler{
		Writer: children.NewWriter(rt, labels.Kind{Name: "databaserole", Operator: databasev1.Operator}),
		open:   reach.New(rt.GetConfig(), rt.Options.PortForward), events: rt.GetEventRecorder(rt.Name),
	}
	r.keepers = probe.NewSet(probe.Config[target, time.Duration]{
		New:      func(t target) probe.Checker[time.Duration] { return &keeper{reconciler: r, target: t} },
		Timeout:  2 * sqlTimeout,
		Interval: func(pause time.Duration) time.Duration { return pause },
		Differs:  func(_, _ time.Duration) bool { return false },
	})
	secrets, err := secretref.Watch(ctx, rt, &databasev1.DatabaseRole{}, &databasev1.DatabaseRoleList{},
		func(role *databasev1.DatabaseRole) []string { return []string{string(role.Spec.PasswordSecret)} })
	if err != nil {
		return err
	}
	byServer := func(object client.Object) []string { return []string{serverOf(object).Name} }
	toServer := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: serverOf(object)}}
	})
	return errors.Join(
		rt.GetFieldIndexer().IndexField(ctx, &databasev1.Database{}, serverIndex, byServer),
		rt.GetFieldIndexer().IndexField(ctx, &databasev1.DatabaseRole{}, serverIndex, byServer),
		ctrl.NewControllerManagedBy(rt).Named("catalog").WithOptions(startup.ControllerOptions()).For(&databasev1.Postgresql{}).
			Watches(&databasev1.Database{}, toServer).Watches(&databasev1.DatabaseRole{}, toServer).Watches(&corev1.ConfigMap{}, toServer).
			Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.serverOfSecret)).WatchesRawSource(r.keepers).Complete(r),
		ctrl.NewControllerManagedBy(rt).Named("role-passwords").WatchesRawSource(secrets).Complete(reconcile.Func(r.notePasswordChange)),
	)
}

// serverOf takes a Database, a DatabaseRole or a server's child.
func serverOf(object client.Object) types.NamespacedName {
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[labels.Instance]}
	switch typed := object.(type) {
	case *databasev1.Database:
		key.Name = string(typed.Spec.Postgresql)
	case *databasev1.DatabaseRole:
		key.Name = string(typed.Spec.Postgresql)
	}
	return key
}

func (r *reconciler) serverOfSecret(ctx context.Context, secret client.Object) []ctrl.Request {
	var role databasev1.DatabaseRole
	key := serverOf(secret)
	if secret.GetLabels()[labels.Name] == r.Kind.Name && r.Get(ctx, key, &role) == nil {
		key = serverOf(&role)
	}
	return []ctrl.Request{{NamespacedName: key}}
}

func (r *reconciler) notePasswordChange(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var role databasev1.DatabaseRole
	if err := r.Get(ctx, request.NamespacedName, &role); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	r.changedSecrets.Store(request.NamespacedName, true)
	r.keepers.Poke(serverOf(&role))
	return ctrl.Result{}, nil
}

// Reconcile starts, wakes or stops the keeper of a server. It reads only the cache.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	databases, roles, err := r.declared(ctx, request.NamespacedName, client.Limit(1))
	if err != nil {
		return ctrl.Result{}, err
	}
	if len(databases)+len(roles) == 0 {
		r.keepers.Sync(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	t, pg := target{server: request.NamespacedName}, &databasev1.Postgresql{}
	switch err := r.Get(ctx, t.server, pg); {
	case apierrors.IsNotFound(err) || err == nil && pg.DeletionTimestamp != nil:
		t.gone, t.obstacle = true, outcome.Problem{Reason: "PostgresqlMissing", Message: "Postgresql " + request.Name + " does not exist; create it"}
	case err != nil:
		return ctrl.Result{}, err
	default:
		if t.primary, err = connect.Find(ctx, r, pg); err != nil || pg.Status.Phase != databasev1.PhaseUp {
			t.obstacle = outcome.Problem{Reason: "PostgresqlNotUp", Message: "waiting for Postgresql " + request.Name + " to be up"}
		}
	}
	r.keepers.Sync(t.server, t)
	r.keepers.Poke(t.server)
	return ctrl.Result{}, nil
}

func (r *reconciler) declared(
	ctx context.Context, server types.NamespacedName, options ...client.ListOption,
) ([]databasev1.Database, []databasev1.DatabaseRole, error) {
	var databases databasev1.DatabaseList
	var roles databasev1.DatabaseRoleList
	options = append(options, client.InNamespace(server.Namespace), client.MatchingFields{serverIndex: server.Name})
	err := errors.Join(r.List(ctx, &databases, options...), r.List(ctx, &roles, options...))
	return databases.Items, roles.Items, err
}
