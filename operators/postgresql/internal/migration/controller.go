// Package migration reconciles Migration objects. What has been applied is recorded in the database itself,
// so it fails over and is restored with the data, and the operator has nothing to remember.
package migration

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/connect"
	"windlass.dev/operators/postgresql/internal/contract"
)

// +kubebuilder:rbac:groups=database.windlass.dev,resources=migrations;databaseroles,verbs=get;list;watch
// +kubebuilder:rbac:groups=database.windlass.dev,resources=migrations/status,verbs=update

type reconciler struct {
	client.Client
	uncached client.Reader
	events   events.EventRecorder
	open     reach.Opener
	workers  *probe.Set[target, report]
	// orders holds an *order by key. A worker without one ends its file and starts no other.
	orders sync.Map
	// strikes holds the strikes against a Migration's next file, by key.
	strikes sync.Map
}

// Setup adds the controller to the operator.
func Setup(ctx context.Context, rt *startup.Runtime) error {
	r := &reconciler{
		Client: rt.GetClient(), uncached: rt.GetAPIReader(), events: rt.GetEventRecorder(rt.Name),
		open: reach.New(rt.GetConfig(), rt.Options.PortForward),
	}
	r.workers = newWorkers(r)
	configMaps, err := secretref.WatchConfigMaps(ctx, rt, &databasev1.Migration{}, &databasev1.MigrationList{}, func(m *databasev1.Migration) (names []string) {
		for _, name := range m.Spec.ConfigMaps {
			names = append(names, string(name))
		}
		return names
	})
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&databasev1.Migration{}).
		Watches(&databasev1.Postgresql{}, handler.EnqueueRequestsFromMapFunc(r.migrationsOf)).
		WatchesRawSource(configMaps).WatchesRawSource(r.workers).Complete(r)
}

func (r *reconciler) migrationsOf(ctx context.Context, server client.Object) (requests []ctrl.Request) {
	var migrations databasev1.MigrationList
	_ = r.List(ctx, &migrations, client.InNamespace(server.GetNamespace())) // The cache fails only when the operator stops.
	for _, m := range migrations.Items {
		if string(m.Spec.Postgresql) == server.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&m)})
		}
	}
	return requests
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	key, m := request.NamespacedName, &databasev1.Migration{}
	if err := r.Get(ctx, key, m); apierrors.IsNotFound(err) || err == nil && m.DeletionTimestamp != nil {
		r.orders.Delete(key)
		r.strikes.Delete(key)
		r.workers.Sync(key)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	before, status := m.DeepCopy(), &m.Status
	o, err := r.observe(ctx, m)
	if err != nil {
		r.orders.Delete(key)
		status.ObservedDigest, status.Failure = "", nil
	} else if latest := r.hand(key, o); latest.digest == o.digest {
		status.ObservedDigest, status.Failure = o.digest, latest.failure
		if latest.progress != nil {
			status.MigrationProgress = *latest.progress
		}
		if latest.problem != nil {
			err = latest.problem
		}
	} else if status.ObservedDigest == o.digest {
		return ctrl.Result{}, nil // After a restart or a failover, the last finding stands until there is a new one.
	} else {
		status.ObservedDigest, status.Failure = "", nil
		err = outcome.Wait(reasonApplying, "comparing the files with the database, once any file that is running has ended")
	}
	status.ObservedGeneration = m.Generation
	_, failure := outcome.SetReady(&status.Conditions, m.Generation, fmt.Sprintf("every file is applied, %d in all", status.Applied), err)
	written, err := outcome.WriteStatus(ctx, r, before, m)
	if written {
		outcome.Announce(r.events, m, before.Status.Conditions, status.Conditions)
	}
	return ctrl.Result{}, errors.Join(failure, err) // Every cause of a stall is watched, so none needs a timer.
}

// hand gives an order to the Migration's worker, and returns its latest report, which may be of an earlier order.
func (r *reconciler) hand(key client.ObjectKey, o *order) report {
	stored, _ := r.orders.Swap(key, o)
	t := target{key: key, migration: o.migration, address: o.address}
	if previous, _ := stored.(*order); previous == nil || previous.digest != o.digest {
		r.workers.Poke(key)
	}
	return r.workers.Sync(key, t)[t]
}

func (r *reconciler) observe(ctx context.Context, m *databasev1.Migration) (*order, error) {
	server := &databasev1.Postgresql{}
	var primary connect.Primary
	var address contract.Address
	err := r.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: string(m.Spec.Postgresql)}, server)
	if apierrors.IsNotFound(err) {
		r.workers.Sync(client.ObjectKeyFromObject(m))
		err = outcome.Wait("PostgresqlMissing", "Postgresql %s does not exist; create it", m.Spec.Postgresql)
	} else if err == nil {
		if address, primary, err = r.findPrimary(ctx, server); apierrors.IsNotFound(err) {
			err = outcome.Wait("NoPrimary", "Postgresql %s has no primary yet", server.Name)
		}
	}
	files, filesErr := r.readFiles(ctx, m)
	digest := sha256.New()
	fmt.Fprintln(digest, m.Generation, server.UID, m.Annotations[databasev1.RetryAnnotation])
	for _, f := range files {
		fmt.Fprintln(digest, f.name, f.checksum)
	}
	return &order{
		migration: m.UID, server: server, database: m.Spec.Database, history: cmp.Or(string(m.Spec.History), m.Name),
		primary: primary, address: address, files: files, digest: fmt.Sprintf("%.8x", digest.Sum(nil)),
	}, errors.Join(filesErr, err)
}

// findPrimary reads the address first: if the primary moves in between, the next pass replaces the worker.
func (r *reconciler) findPrimary(ctx context.Context, server *databasev1.Postgresql) (address contract.Address, primary connect.Primary, err error) {
	var record corev1.ConfigMap
	if err := r.Get(ctx, client.ObjectKey{Namespace: server.Namespace, Name: server.Names().State()}, &record); err != nil {
		return address, primary, err
	}
	state, err := contract.ReadState(&record)
	if err == nil {
		address = state.Addresses[state.Record.Primary.Instance]
		primary, err = connect.Find(ctx, r, server)
	}
	return address, primary, err
}

func (r *reconciler) readFiles(ctx context.Context, m *databasev1.Migration) ([]file, error) {
	configMaps := make([]corev1.ConfigMap, len(m.Spec.ConfigMaps))
	for i, name := range m.Spec.ConfigMaps {
		err := r.uncached.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: string(name)}, &configMaps[i])
		if apierrors.IsNotFound(err) {
			return nil, outcome.Stall("ConfigMapMissing", "ConfigMap %s does not exist; create it with the SQL files", name)
		} else if err != nil {
			return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
		}
	}
	return filesIn(configMaps)
}
