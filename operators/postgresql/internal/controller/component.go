// Package controller reconciles Postgresql objects. It gives each server its pods, volumes, Services and credentials,
// and reports what SQL finds. Which instance is the primary is for the agents to decide.
package controller

import (
	"context"
	"errors"
	"flag"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/catalog"
	"windlass.dev/operators/postgresql/internal/drill"
	"windlass.dev/operators/postgresql/internal/inspect"
	"windlass.dev/operators/postgresql/internal/migration"
	"windlass.dev/operators/postgresql/internal/pooler"
)

// The operator can grant an agent only rights that it holds itself, hence update on EndpointSlices and patch on pods.
// +kubebuilder:rbac:groups=database.windlass.dev,resources=postgresqls,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=database.windlass.dev,resources=postgresqls/status;backups/status,verbs=update
// +kubebuilder:rbac:groups=database.windlass.dev,resources=backups,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims;services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets;serviceaccounts,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=discovery.k8s.io,resources=endpointslices,verbs=get;list;watch;create;update;patch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

var kind = labels.Kind{Name: databasev1.PostgresqlLabel, Operator: databasev1.Operator}

// Component returns the operator. Its flags fill images.
func Component(images *Images) startup.Component {
	kinds := []client.Object{
		&corev1.Pod{}, &corev1.PersistentVolumeClaim{}, &corev1.Service{}, &corev1.ConfigMap{}, &corev1.Secret{},
		&corev1.ServiceAccount{}, &rbacv1.Role{}, &rbacv1.RoleBinding{}, &discoveryv1.EndpointSlice{}, &policyv1.PodDisruptionBudget{},
	}
	return startup.Component{
		Name:        kind.Operator,
		AddToScheme: []func(*runtime.Scheme) error{databasev1.AddToScheme},
		Children:    append(pooler.Children(), kinds...),
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&images.Agent, "agent-image", "", "this operator's own image, from which database pods copy the agent")
			flags.StringVar(&images.Postgres17, "postgres-17-image", "postgres:17-trixie", "image of new PostgreSQL 17 servers")
			flags.StringVar(&images.Postgres18, "postgres-18-image", "postgres:18-trixie", "image of new PostgreSQL 18 servers")
			flags.StringVar(&images.PgBouncer, "pgbouncer-image", pooler.DefaultImage, "image of poolers")
			images.PullSecrets.AddFlag(flags)
		},
		Setup: func(ctx context.Context, rt *startup.Runtime) error { return setUp(ctx, rt, *images, kinds) },
	}
}

func setUp(ctx context.Context, rt *startup.Runtime, images Images, kinds []client.Object) error {
	if images.Agent == "" {
		return errors.New("--agent-image is required")
	}
	r := &reconciler{
		Writer: children.NewWriter(rt, kind), images: images, events: rt.GetEventRecorder(rt.Name),
		probes: inspect.NewProbes(reach.New(rt.GetConfig(), rt.Options.PortForward)),
	}
	secrets, err := secretref.Watch(ctx, rt, &databasev1.Postgresql{}, &databasev1.PostgresqlList{}, namedSecrets)
	if err != nil {
		return err
	}
	err = rt.GetFieldIndexer().IndexField(ctx, &databasev1.Backup{}, serverIndex, func(backup client.Object) []string {
		return []string{backedUpServer(ctx, backup)[0].Name}
	})
	if err != nil {
		return err
	}
	builder := ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&databasev1.Postgresql{}).
		Watches(&databasev1.Backup{}, handler.EnqueueRequestsFromMapFunc(backedUpServer)).WatchesRawSource(secrets).WatchesRawSource(r.probes)
	for _, child := range kinds {
		// By label, because volume claims and the state outlive their Postgresql and so have no owner.
		builder = builder.Watches(child, handler.EnqueueRequestsFromMapFunc(labelledServer))
	}
	return errors.Join(builder.Complete(r), r.serveMetrics(rt),
		drill.Setup(rt), catalog.Setup(ctx, rt), migration.Setup(ctx, rt), pooler.Setup(rt, images.Agent, images.PgBouncer, images.PullSecrets))
}

func namedSecrets(pg *databasev1.Postgresql) []string {
	names := []string{pg.Spec.PasswordSecret}
	if pg.Spec.Restore != nil {
		names = append(names, pg.Spec.Restore.Secrets()...)
	}
	if pg.Status.Archive != nil {
		names = append(names, pg.Status.Archive.Secrets()...)
	}
	return names
}

func backedUpServer(_ context.Context, object client.Object) []ctrl.Request {
	backup, _ := object.(*databasev1.Backup)
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: backup.Namespace, Name: string(backup.Spec.Postgresql)}}}
}

func labelledServer(_ context.Context, child client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: child.GetNamespace(), Name: child.GetLabels()[labels.Instance]}}}
}
