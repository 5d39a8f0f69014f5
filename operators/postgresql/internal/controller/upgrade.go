package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// upgrade takes a major upgrade one step on: check the images while the server runs, stop it, upgrade the primary's
// volume, and start again. The standbys keep the old data until the new primary runs, and then clone it.
func (r *reconciler) upgrade(ctx context.Context, s *server) error {
	from := recordedImage(s)
	switch planUpgrade(s, from.major) {
	case upgradeCheckImages:
		return r.checkImages(ctx, s, from)
	case upgradeData:
		return r.upgradeVolume(ctx, s, from)
	case upgradeForget:
		return r.markUpgrade(ctx, s, contract.Upgrade{}, s.Record)
	case upgradeReportFailure:
		return errors.Join(r.removeUpgradePod(ctx, s), outcome.Stall("UpgradeFailed",
			"the data is still that of PostgreSQL %d; any change to the spec tries again. The cause: %s", from.major, s.Upgrade.Failure))
	case upgradeTidy:
		return r.removeUpgradePod(ctx, s)
	}
	return nil
}

func (r *reconciler) checkImages(ctx context.Context, s *server, from image) error {
	target, _ := r.images.choose("", s.Spec.Version, image{})
	target.name = cmp.Or(s.Spec.Image, target.name)
	result, _, err := r.runUpgradePod(ctx, s, newUpgradePod(s, r.images.Agent, from, target, false))
	switch {
	case err != nil:
		return err
	case result.Failure != "":
		return r.failUpgrade(ctx, s, result)
	case diagnose(s) != nil:
		return outcome.Wait("Upgrading", "the upgrade begins once the server is whole: %v", diagnose(s))
	}
	offline := contract.Upgrade{To: target.major, Image: target.name, Phase: contract.UpgradeOffline, StoppedAt: time.Now().Unix()}
	return errors.Join(r.markUpgrade(ctx, s, offline, s.Record), outcome.Wait("Upgrading", "stopping the server"))
}

func (r *reconciler) upgradeVolume(ctx context.Context, s *server, from image) error {
	marker := s.Upgrade
	s.recheck(startLimit / 10)
	for _, i := range s.instances {
		if i.pod == nil {
			continue
		}
		if deleted := i.pod.DeletionTimestamp; marker.FirstPod == "" && deleted != nil && time.Since(deleted.Time) > startLimit/5 {
			return r.failUpgrade(ctx, s, contract.UpgradeResult{Failure: "pod " + i.name + " does not stop"})
		}
		return nil
	}
	// The cache may not have seen an election that the last pods held.
	var latest corev1.ConfigMap
	if err := r.Uncached.Get(ctx, client.ObjectKeyFromObject(s.state), &latest); err != nil || latest.ResourceVersion != s.state.ResourceVersion {
		return errors.Join(err, outcome.Wait("Upgrading", "stopping the server"))
	}
	result, pod, err := r.runUpgradePod(ctx, s, newUpgradePod(s, r.images.Agent, from, image{name: marker.Image, major: marker.To}, true))
	switch {
	case pod != nil && marker.FirstPod == "":
		marker.FirstPod = string(pod.UID)
		return errors.Join(r.markUpgrade(ctx, s, marker, s.Record), err)
	case mayCallOff(s, pod, err, time.Now()):
		if pod != nil {
			if err := r.Remove(ctx, pod); err != nil {
				return err
			}
		}
		return r.failUpgrade(ctx, s, contract.UpgradeResult{Failure: fmt.Sprintf("it did not start: %v", err)})
	case err != nil:
		return err
	case result.SystemID == "":
		return r.failUpgrade(ctx, s, result)
	}
	return errors.Join(r.markUpgrade(ctx, s, contract.Upgrade{To: marker.To, Image: marker.Image, Phase: contract.UpgradeDone}, s.Record.Upgraded(result.SystemID)),
		outcome.Wait("Upgrading", "starting the new version"))
}

func (r *reconciler) failUpgrade(ctx context.Context, s *server, result contract.UpgradeResult) error {
	failed := contract.Upgrade{Phase: contract.UpgradeFailed, Failure: result.Failure, Generation: s.Generation}
	return errors.Join(r.markUpgrade(ctx, s, failed, s.Record), outcome.Wait("Upgrading", "calling it off"))
}

// markUpgrade stores the next phase and the record in one write, which starts another pass, as does a conflict.
func (r *reconciler) markUpgrade(ctx context.Context, s *server, marker contract.Upgrade, record protocol.Record) error {
	next := s.state.DeepCopy()
	next.Data[contract.UpgradeKey] = string(contract.Encode(marker))
	if marker == (contract.Upgrade{}) {
		delete(next.Data, contract.UpgradeKey)
	}
	if record.NewerThan(s.Record) {
		next.Data[contract.RecordKey] = string(contract.Encode(record))
	}
	if err := r.Update(ctx, next); !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// runUpgradePod returns the pod's result or why there is none yet, and the pod if it is the wanted one.
func (r *reconciler) runUpgradePod(ctx context.Context, s *server, wanted *corev1.Pod) (result contract.UpgradeResult, pod *corev1.Pod, err error) {
	waiting := outcome.Wait("Upgrading", "pod %s is %s", wanted.Name, wanted.Annotations[taskAnnotation])
	pod = &corev1.Pod{}
	switch found, err := r.Find(ctx, s.Postgresql, wanted.Name, pod); {
	case err != nil:
		return result, nil, err
	case !found:
		return result, nil, errors.Join(r.createPod(ctx, s, wanted), waiting)
	case pod.Annotations[templateAnnotation] != wanted.Annotations[templateAnnotation] || pod.Status.Phase == corev1.PodFailed,
		// Only the first pod on the volume can be called off, so that one is left to time out.
		!s.offline() && r.images.PullSecrets.MayCure(pod):
		return result, nil, errors.Join(r.Remove(ctx, pod), waiting)
	}
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil && ended.ExitCode == 0 {
			if err := json.Unmarshal([]byte(ended.Message), &result); err != nil {
				return result, pod, errors.Join(r.Remove(ctx, pod), waiting)
			}
			return result, pod, nil
		}
	}
	if trouble := podTrouble(pod); trouble != "" {
		return result, pod, outcome.Wait("Upgrading", "%v: %s", waiting, trouble)
	}
	return result, pod, waiting
}

func (r *reconciler) removeUpgradePod(ctx context.Context, s *server) error {
	pod, err := children.Cached[corev1.Pod](ctx, r.Writer, s.Postgresql, s.Names().Upgrade())
	if pod != nil {
		return r.Remove(ctx, pod)
	}
	return err
}
