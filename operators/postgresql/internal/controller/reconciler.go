package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/inspect"
)

type reconciler struct {
	children.Writer
	images Images
	probes *inspect.Probes
	events events.EventRecorder
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	pg := &databasev1.Postgresql{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	backups, err := r.listBackups(ctx, request.NamespacedName)
	if err := errors.Join(err, client.IgnoreNotFound(r.Get(ctx, request.NamespacedName, pg))); err != nil {
		return ctrl.Result{}, err
	}
	s := &server{Postgresql: pg, backups: backups}
	if pg.UID == "" {
		r.probes.Sync(request.NamespacedName)
		return ctrl.Result{}, r.reportBackups(ctx, s)
	}
	if pg.DeletionTimestamp != nil {
		r.probes.Sync(request.NamespacedName)
		return r.report(ctx, s, r.finalize(ctx, pg))
	}
	if held, err := r.Hold(ctx, pg); !held {
		return ctrl.Result{}, err
	}

	s.authority, err = r.Authority(ctx, pg, pg.Names().Authority())
	supportErr := errors.Join(err, r.ensureAccess(ctx, s), r.ensureServices(ctx, s), r.ensureBudget(ctx, s))
	if err := r.observe(ctx, s); err != nil {
		return r.report(ctx, s, errors.Join(supportErr, err))
	}
	// These two settle the settings and the image, with which the steps below compare the instances.
	ordersErr := r.ensureSecrets(ctx, s)
	imageErr := r.chooseImage(s)
	// Every step runs, whatever fails. Status shows the first problem of the gravest class.
	return r.report(ctx, s, errors.Join(
		ordersErr,
		supportErr,
		r.takeRequests(ctx, s),
		r.scale(ctx, s),
		diagnoseDisks(s),
		imageErr,
		r.ensureInstances(ctx, s),
		r.stopInstances(ctx, s),
		r.upgrade(ctx, s),
		r.removeInstances(ctx, s),
		r.dropStaleEndpoint(ctx, s),
		diagnose(s),
		r.rollOut(ctx, s),
	))
}

// report writes status once, then emits events.
func (r *reconciler) report(ctx context.Context, s *server, problems error) (ctrl.Result, error) {
	before := s.DeepCopy()
	var backupsErr error
	if s.DeletionTimestamp == nil && !s.awaitingProbes {
		backupsErr = r.reportBackups(ctx, s)
	}
	result, failure := describe(s, problems)
	if s.awaitingProbes {
		// After a restart of the operator, status would flicker. The first results wake the reconciler.
		return result, failure
	}
	written, err := outcome.WriteStatus(ctx, r, before, s.Postgresql)
	if written {
		outcome.Announce(r.events, s.Postgresql, before.Status.Conditions, s.Status.Conditions)
		if active := s.Status.Active; active != nil && (before.Status.Active == nil || *before.Status.Active != *active) {
			r.events.Eventf(s.Postgresql, nil, corev1.EventTypeNormal, "PrimaryServing", "Reconcile", "%s is the primary", active.Name)
		}
		now := meta.FindStatusCondition(s.Status.Conditions, databasev1.ConditionArchiving)
		if now != nil && now.Status == metav1.ConditionFalse && !meta.IsStatusConditionFalse(before.Status.Conditions, now.Type) {
			r.events.Eventf(s.Postgresql, nil, corev1.EventTypeWarning, now.Reason, "Archive", "%s", now.Message)
		}
	}
	if err := errors.Join(failure, backupsErr, err); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}
