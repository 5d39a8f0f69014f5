package children

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The reasons of an Obstacle, in the form that a condition takes.
const (
	Unschedulable    = "Unschedulable"
	ImageUnavailable = "ImageUnavailable"
	Crashing         = "Crashing"
	Starting         = "Starting"
)

const maxLastWords = 400

// Obstacle is what keeps a pod's containers from running.
type Obstacle struct {
	Reason string
	// Message follows the pod's name in a sentence.
	Message string
	// LastWords end a crashing container's log. They are kept apart, since a log can hold users' data.
	LastWords string
}

// ObstacleOf returns the first that the pod's status names.
func ObstacleOf(pod *corev1.Pod) (Obstacle, bool) {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return Obstacle{Reason: Unschedulable, Message: "is not scheduled: " + condition.Message}, true
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, ended := c.State.Waiting, c.LastTerminationState.Terminated; {
		case waiting != nil && strings.Contains(waiting.Reason, "Image"):
			return Obstacle{Reason: ImageUnavailable, Message: fmt.Sprintf("cannot get the image %s (%s); check its name and the registry", c.Image, describe(waiting))}, true
		case ended != nil && (waiting != nil && waiting.Reason == "CrashLoopBackOff" || c.State.Terminated != nil && c.State.Terminated.ExitCode != 0):
			return Obstacle{
				Reason:    Crashing,
				Message:   fmt.Sprintf("keeps ending, with exit code %d (%s); see kubectl logs %s", ended.ExitCode, ended.Reason, pod.Name),
				LastWords: ended.Message[max(0, len(ended.Message)-maxLastWords):],
			}, true
		case waiting != nil:
			return Obstacle{Reason: Starting, Message: "is in " + describe(waiting)}, true
		}
	}
	return Obstacle{}, false
}

func describe(waiting *corev1.ContainerStateWaiting) string {
	return strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
}
