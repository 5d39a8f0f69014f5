package controller

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"windlass.dev/operators/postgresql/internal/contract"
)

// startLimit is how long a stopped server waits for its upgrade to begin.
const startLimit = 5 * time.Minute

type upgradeStep int

const (
	upgradeWait upgradeStep = iota
	upgradeCheckImages
	upgradeData
	// upgradeTidy removes the upgrade's pod, if there is one.
	upgradeTidy
	upgradeReportFailure
	// upgradeForget clears the marker of an upgrade that is over.
	upgradeForget
)

// planUpgrade chooses the next step for a server whose volumes record the given major version.
func planUpgrade(s *server, major int32) upgradeStep {
	switch marker := s.Upgrade; marker.Phase {
	case contract.UpgradeOffline:
		return upgradeData
	case contract.UpgradeDone:
		// The marker names the image until every claim does.
		if s.primary() == nil || slices.ContainsFunc(s.instances, func(i instance) bool {
			return i.claim != nil && i.claim.Status.Phase == corev1.ClaimBound && i.claim.Annotations[majorAnnotation] != fmt.Sprint(marker.To)
		}) {
			return upgradeTidy
		}
		return upgradeForget
	case contract.UpgradeFailed:
		if marker.Generation != s.Generation || s.Spec.Version <= major {
			return upgradeForget
		}
		return upgradeReportFailure
	}
	switch wanted := s.Record.Founded() && major != 0 && s.Spec.Version > major && !s.Spec.Hibernate; {
	case !wanted:
		return upgradeTidy
	case s.primary() == nil:
		return upgradeWait
	}
	return upgradeCheckImages
}

// mayCallOff reports whether a stopped server should start again as it was. That is safe only while no pod has run on
// the volume: the first is still pending, or the API server refuses to create it, as under a quota. pod may be nil.
func mayCallOff(s *server, pod *corev1.Pod, whyNoResult error, now time.Time) bool {
	marker := s.Upgrade
	untouched, since := marker.FirstPod == "" && (apierrors.IsForbidden(whyNoResult) || apierrors.IsInvalid(whyNoResult)), time.Unix(marker.StoppedAt, 0)
	if pod != nil {
		untouched, since = marker.FirstPod == string(pod.UID) && pod.Status.Phase == corev1.PodPending, pod.CreationTimestamp.Time
	}
	return untouched && (s.Spec.Version != marker.To || now.Sub(since) > startLimit)
}
