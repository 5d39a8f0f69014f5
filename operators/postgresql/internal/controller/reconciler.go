package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"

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
	var pg databasev1.Postgresql
	if err := r.Get(ctx, request.NamespacedName, &pg); apierrors.IsNotFound(err) {
		r.probes.Sync(request.NamespacedName)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	s := &server{Postgresql: &pg}
	if pg.DeletionTimestamp != nil {
		r.probes.Sync(request.NamespacedName)
		return r.report(ctx, s, r.finalize(ctx, &pg))
	}
	if held, err := r.Hold(ctx, &pg); !held {
		return ctrl.Result{}, err
	}

	credentialsErr := r.ensureCredentials(ctx, s)
	supportErr := errors.Join(r.ensureAccess(ctx, s), r.ensureServices(ctx, s), r.ensureBudget(ctx, s))
	if err := r.observe(ctx, s); err != nil {
		return r.report(ctx, s, errors.Join(credentialsErr, supportErr, err))
	}
	return r.report(ctx, s, errors.Join(
		credentialsErr,
		supportErr,
		r.takeRequests(ctx, s),
		r.scale(ctx, s),
		r.ensureInstances(ctx, s),
		r.removeInstances(ctx, s),
		r.dropStaleEndpoint(ctx, s),
		diagnose(s),
		r.rollOut(ctx, s),
	))
}

// report writes status once, then emits events.
func (r *reconciler) report(ctx context.Context, s *server, problems error) (ctrl.Result, error) {
	before := s.DeepCopy()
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
	}
	if err := errors.Join(failure, err); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}
