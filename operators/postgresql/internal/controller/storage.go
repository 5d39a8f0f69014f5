package controller

import (
	"context"
	"errors"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
)

const gibibyte = 1 << 30

// volumeSize is the size that every claim should ask for. Growth is worked out from what is used, not from the present
// size, so a resize that takes its time is not answered with another.
func volumeSize(s *server) resource.Quantity {
	size, limit := s.Spec.Storage.Size.Value(), s.Spec.Storage.MaxSize
	for _, i := range s.instances {
		if i.claim == nil {
			continue
		}
		wanted := i.claim.Spec.Resources.Requests.Storage().Value()
		if i.number == s.Record.Primary.Instance {
			size = max(size, wanted) // A standby must hold what the primary does.
		}
		if limit == nil {
			continue
		}
		// A volume that is a folder on a much larger disk says nothing about its own use.
		if disk := i.Agent.Disk; disk.Total > 0 && disk.Total < 2*max(wanted, i.claim.Status.Capacity.Storage().Value()) && (disk.Free < disk.Total/5 || disk.Low) {
			wanted = max(wanted, ((disk.Total-disk.Free)*3/2+gibibyte-1)/gibibyte*gibibyte)
		}
		size = max(size, min(wanted, limit.Value()))
	}
	if size == s.Spec.Storage.Size.Value() {
		return *s.Spec.Storage.Size
	}
	return *resource.NewQuantity(size, resource.BinarySI)
}

func (r *reconciler) ensureClaim(ctx context.Context, s *server, i instance, recorded image) error {
	size, class := volumeSize(s), s.Spec.Storage.StorageClassName
	growing := false
	if i.claim != nil {
		// An apply would bring back a claim that is just going. On an unbound one it could collide with the
		// volume controller's own write, which is not tried again for 15 s.
		if i.claim.DeletionTimestamp != nil || i.claim.Status.Phase != corev1.ClaimBound {
			return nil
		}
		// A kept volume may be larger than a new resource asks.
		class = i.claim.Spec.StorageClassName
		current := i.claim.Spec.Resources.Requests.Storage()
		if growing = current.Cmp(size) < 0; !growing {
			size = *current
		}
	}
	apply := func(size resource.Quantity) error {
		spec := corev1ac.PersistentVolumeClaimSpec().WithAccessModes(corev1.ReadWriteOnce).
			WithResources(corev1ac.VolumeResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceStorage: size}))
		spec.StorageClassName = class
		claim := corev1ac.PersistentVolumeClaim(i.name, s.Namespace).WithSpec(spec)
		if recorded.name != "" {
			claim.WithAnnotations(map[string]string{imageAnnotation: recorded.name, majorAnnotation: strconv.Itoa(int(recorded.major))})
		}
		return children.ApplyKept(ctx, r.Writer, s.Postgresql, claim, corev1ac.ExtractPersistentVolumeClaim)
	}
	err := apply(size)
	if growing && apierrors.IsForbidden(err) {
		// The image must be recorded all the same.
		return errors.Join(apply(*i.claim.Spec.Resources.Requests.Storage()), outcome.Stall("ResizeRefused", "%s cannot grow to %s: %v", i.name, &size, errors.Unwrap(err)))
	}
	return err
}

// diagnoseDisks reports a volume that is full, before all that follows from it.
func diagnoseDisks(s *server) error {
	effect := "The primary is not affected"
	if last := s.instance(s.Record.Primary.Instance); last.Agent.Full && last.Agent.Stopped {
		effect = "The server is down until there is room, and does not fail over"
	} else if last.Agent.Disk.ReadOnly {
		effect = "The server is read-only until there is room"
	}
	for _, i := range append([]instance{*s.instance(s.Record.Primary.Instance)}, s.instances...) {
		if disk := i.Agent.Disk; disk.Low {
			return outcome.Stall("DiskFull", "the volume of %s has %d MiB left. %s; raise spec.storage.size", i.name, disk.Free>>20, effect)
		}
	}
	return nil
}
