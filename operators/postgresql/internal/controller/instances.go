package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/postgresql/internal/contract"
)

const exitKilled = 137

// ensureInstances gives every instance that the record involves a volume and a pod, all at once.
func (r *reconciler) ensureInstances(ctx context.Context, s *server) error {
	var err error
	for _, i := range s.instances {
		// A claim that is being deleted goes once its pod does, and is then made anew.
		if !s.Record.Involves(i.number) || i.claim != nil && i.claim.DeletionTimestamp != nil && i.pod == nil {
			continue
		}
		claimErr := r.ensureClaim(ctx, s, i, s.dataImage)
		err = errors.Join(err, claimErr)
		// A refused resize must not keep the pod away. An earlier server's orders must not found this one.
		if s.hasAccount && !s.offline() && (claimErr == nil || i.claim != nil) && (s.hasOrders || s.Record.Founded()) {
			err = errors.Join(err, r.ensurePod(ctx, s, i))
		}
	}
	return err
}

// ensurePod creates pods and never updates one: agents own the role label, and any other change is a replacement.
func (r *reconciler) ensurePod(ctx context.Context, s *server, i instance) error {
	if i.pod != nil {
		if spent(i.pod) || r.images.PullSecrets.MayCure(i.pod) {
			return r.Remove(ctx, i.pod)
		}
		return nil
	}
	if found, err := r.Find(ctx, s.Postgresql, i.name, &corev1.Pod{}); found || err != nil {
		return err
	}
	return r.createPod(ctx, s, newPod(s, i.number, r.images.Agent))
}

func (r *reconciler) createPod(ctx context.Context, s *server, pod *corev1.Pod) error {
	owner, err := r.Reference(s.Postgresql)
	if err != nil {
		return err
	}
	pod.OwnerReferences = append(pod.OwnerReferences, owner)
	pod.Spec.ImagePullSecrets = r.images.PullSecrets
	if err := client.IgnoreAlreadyExists(r.Create(ctx, pod)); err != nil {
		return fmt.Errorf("creating pod %s: %w", pod.Name, err)
	}
	return nil
}

// spent reports whether the kubelet has given up on a pod, or would keep a healthy one waiting: it doubles its delay
// each time that a container is killed, up to five minutes.
func spent(pod *corev1.Pod) bool {
	for _, container := range pod.Status.ContainerStatuses {
		ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		if container.Name == postgresContainer && container.State.Running == nil && container.RestartCount > 0 &&
			ended != nil && ended.ExitCode == exitKilled && ended.Reason != "OOMKilled" {
			return true
		}
	}
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// removeInstances deletes what is left of instances that are no longer wanted and have no vote, while a primary is up.
func (r *reconciler) removeInstances(ctx context.Context, s *server) error {
	for _, i := range s.instances {
		if s.Record.Involves(i.number) || s.primary() == nil {
			continue
		}
		// Only this operator can involve it again, so what the API server says now still holds at the delete.
		var latest corev1.ConfigMap
		if err := r.Uncached.Get(ctx, client.ObjectKeyFromObject(s.state), &latest); err != nil {
			return err
		}
		state, err := contract.ReadState(&latest)
		if err != nil || state.Record.Involves(i.number) {
			return err
		}
		if _, listed := state.Addresses[i.number]; listed {
			patch := client.MergeFrom(latest.DeepCopy())
			delete(latest.Data, contract.AddressKey(i.number))
			err = r.Patch(ctx, &latest, patch)
		}
		if i.claim != nil {
			err = errors.Join(err, r.Remove(ctx, i.claim))
		}
		if i.pod != nil {
			err = errors.Join(err, r.Remove(ctx, i.pod))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
