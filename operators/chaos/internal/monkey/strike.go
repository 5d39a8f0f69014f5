package monkey

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/kit/outcome"
)

// choose starts a run in status, with its victims.
func choose(monkey *chaosv1.Monkey, selector labels.Selector, pods []corev1.Pod, now time.Time) {
	status, run := &monkey.Status, &chaosv1.Run{Number: 1, At: metav1.NewMicroTime(now), Generation: monkey.Generation, DryRun: monkey.Spec.DryRun}
	if status.LastRun != nil {
		run.Number += status.LastRun.Number
	}
	status.LastRun, status.Victims = run, nil
	ready := readyPods(pods)
	for _, index := range rand.Perm(len(pods)) {
		pod := &pods[index]
		ended := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if ended || !selector.Matches(labels.Set(pod.Labels)) || len(status.Victims) == int(monkey.Spec.Count) {
			continue
		}
		victim := chaosv1.Victim{Name: pod.Name, UID: pod.UID, Outcome: chaosv1.Chosen}
		if owner := metav1.GetControllerOf(pod); owner != nil {
			victim.Workload = &chaosv1.Workload{Kind: owner.Kind, Name: owner.Name, UID: owner.UID, ReadyPods: int32(len(ready[owner.UID]))}
		}
		status.Victims = append(status.Victims, victim)
	}
}

// strike evicts the chosen pods, each with one attempt, and stores what came of it.
func (r *reconciler) strike(ctx context.Context, monkey *chaosv1.Monkey) error {
	before := monkey.DeepCopy()
	for i := range monkey.Status.Victims {
		victim, kind := &monkey.Status.Victims[i], corev1.EventTypeWarning
		err := r.evict(ctx, monkey, victim)
		switch _, answered := errors.AsType[*apierrors.StatusError](err); {
		case apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause):
			cause, _ := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
			victim.Outcome, victim.Message = chaosv1.Refused, cause.Message
		case answered && !apierrors.IsTimeout(err):
			victim.Outcome, victim.Message = chaosv1.Spared, outcome.Shorten(err.Error())
		case err != nil:
			ctrl.LoggerFrom(ctx).Error(err, "An eviction got no answer; the next pass finds out what happened", "pod", victim.Name)
			continue
		case monkey.Spec.DryRun:
			victim.Outcome, kind = chaosv1.DryRun, corev1.EventTypeNormal
		default:
			victim.Outcome, kind = chaosv1.Evicted, corev1.EventTypeNormal
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: monkey.Namespace, Name: victim.Name, UID: victim.UID}}
		note := strings.TrimSuffix("Pod "+victim.Name+": "+victim.Message, ": ")
		r.events.Eventf(monkey, pod, kind, string(victim.Outcome), "Evict", "%s", outcome.Shorten(note))
	}
	// A patch, since an edit of the spec meanwhile must not cost the record.
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, monkey, client.MergeFrom(before)))
}

// evict builds its own request, because the typed clients try again when a budget says "later".
func (r *reconciler) evict(ctx context.Context, monkey *chaosv1.Monkey, victim *chaosv1.Victim) error {
	eviction := &policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: monkey.Namespace, Name: victim.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(victim.UID)),
	}
	request := r.core.Post().Namespace(monkey.Namespace).Resource("pods").Name(victim.Name).SubResource("eviction").MaxRetries(0)
	if monkey.Spec.DryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	body, err := json.Marshal(eviction)
	if err != nil {
		return err
	}
	return request.SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}
