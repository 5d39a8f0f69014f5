package controller

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
)

func TestAnUpgradeIsCalledOffOnlyWhileTheDataIsUntouched(t *testing.T) {
	stopped, late := time.Unix(1e9, 0), startLimit+time.Second
	waiting := outcome.Wait("Upgrading", "waiting")
	quota := errors.Join(fmt.Errorf("creating pod: %w", apierrors.NewForbidden(corev1.Resource("pods"), "db", errors.New("exceeded quota"))), waiting)
	pod := func(uid types.UID, phase corev1.PodPhase) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid, CreationTimestamp: metav1.NewTime(stopped)}, Status: corev1.PodStatus{Phase: phase}}
	}
	for name, test := range map[string]struct {
		firstPod          string
		pod               *corev1.Pod
		err               error
		after             time.Duration
		reverted, callOff bool
	}{
		"refused for a moment":              {err: quota, after: time.Minute},
		"refused for long":                  {err: quota, after: late, callOff: true},
		"refused, and the spec is reverted": {err: quota, reverted: true, callOff: true},
		"refused after a pod had the data":  {firstPod: "a", err: quota, after: late, reverted: true},
		"just created":                      {err: waiting, after: late, reverted: true},
		"perhaps created":                   {err: apierrors.NewTimeoutError("", 1), after: late},
		"pending for a moment":              {firstPod: "a", pod: pod("a", corev1.PodPending), after: time.Minute},
		"pending for long":                  {firstPod: "a", pod: pod("a", corev1.PodPending), after: late, callOff: true},
		"pending, and the spec is reverted": {firstPod: "a", pod: pod("a", corev1.PodPending), reverted: true, callOff: true},
		"a second pod is pending":           {firstPod: "a", pod: pod("b", corev1.PodPending), after: late},
		"running":                           {firstPod: "a", pod: pod("a", corev1.PodRunning), after: late, reverted: true},
	} {
		s := primaryAndStandby()
		s.Spec.Version, s.Upgrade = 18, contract.Upgrade{To: 18, Phase: contract.UpgradeOffline, StoppedAt: stopped.Unix(), FirstPod: test.firstPod}
		if test.reverted {
			s.Spec.Version = 17
		}
		if got := mayCallOff(s, test.pod, test.err, stopped.Add(test.after)); got != test.callOff {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
