package children_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/operators/kit/children"
)

func TestObstacleOf(t *testing.T) {
	waiting := func(reason, message string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	}
	ended := func(code int32, message string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Error", Message: message}}
	}
	for name, test := range map[string]struct {
		now, last               corev1.ContainerState
		reason, says, lastWords string
	}{
		"running after a crash":   {now: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, last: ended(1, "")},
		"done at the second try":  {now: ended(0, ""), last: ended(1, "")},
		"being created":           {now: waiting("ContainerCreating", ""), reason: children.Starting, says: "is in ContainerCreating"},
		"a wrong tag":             {now: waiting("ErrImagePull", "no such tag"), reason: children.ImageUnavailable, says: "ErrImagePull: no such tag"},
		"cannot start again":      {now: waiting("CreateContainerError", "no room"), last: ended(0, ""), reason: children.Starting, says: "CreateContainerError: no room"},
		"backing off":             {now: waiting("CrashLoopBackOff", ""), last: ended(2, ""), reason: children.Crashing, says: "exit code 2 (Error); see kubectl logs one"},
		"ended again, with words": {now: ended(1, ""), last: ended(1, strings.Repeat("x", 1000)+"bad option"), reason: children.Crashing, says: "exit code 1", lastWords: strings.Repeat("x", 390) + "bad option"},
	} {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "one"},
			Status:     corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{{State: test.now, LastTerminationState: test.last}}},
		}
		got, found := children.ObstacleOf(pod)
		if found != (test.reason != "") || got.Reason != test.reason || !strings.Contains(got.Message, test.says) || strings.Contains(got.Message, "bad option") || got.LastWords != test.lastWords {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
