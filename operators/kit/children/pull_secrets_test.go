package children_test

import (
	"flag"
	"io"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"windlass.dev/operators/kit/children"
)

func TestPullSecretsAreReadAsTyped(t *testing.T) {
	var secrets children.PullSecrets
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	secrets.AddFlag(flags)
	if err := flags.Set("image-pull-secrets", " a, b.c,a,"); err != nil || !slices.Equal(secrets, children.PullSecrets{{Name: "a"}, {Name: "b.c"}}) {
		t.Errorf("got %v, %v", secrets, err)
	}
	if err := flags.Set("image-pull-secrets", "other/a"); err == nil || !strings.Contains(err.Error(), "other/a") {
		t.Errorf("got %v, want the name refused", err)
	}
}

func TestPullSecretsReplaceOnlyAPodThatCannotPullWithoutThem(t *testing.T) {
	for name, test := range map[string]struct {
		phase       corev1.PodPhase
		reason, has string
		want        bool
	}{
		"cannot pull":       {corev1.PodPending, "ErrImagePull", "old", true},
		"backs off":         {corev1.PodPending, "ImagePullBackOff", "old", true},
		"has them already":  {corev1.PodPending, "ImagePullBackOff", "new", false},
		"is still starting": {corev1.PodPending, "PodInitializing", "old", false},
		"runs":              {corev1.PodRunning, "ImagePullBackOff", "old", false},
	} {
		waiting := corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: test.reason}}}
		pod := &corev1.Pod{
			Spec:   corev1.PodSpec{ImagePullSecrets: children.PullSecrets{{Name: test.has}}},
			Status: corev1.PodStatus{Phase: test.phase, InitContainerStatuses: []corev1.ContainerStatus{waiting}},
		}
		if got := (children.PullSecrets{{Name: "new"}}).MayCure(pod); got != test.want {
			t.Errorf("a pod that %s: got %t", name, got)
		}
	}
}
