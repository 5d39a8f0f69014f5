package faults

import (
	corev1 "k8s.io/api/core/v1"

	"windlass.dev/e2e/harness"
)

// Retag gives the pods' image a second name on their nodes until the test ends. It needs no registry.
func Retag(s *harness.Scope, pods []corev1.Pod) (image string) {
	s.Helper()
	const images = "ctr --namespace k8s.io images "
	image = "windlass.local/retagged:" + s.Namespace
	for _, pod := range pods {
		// The status has the name in full, as containerd knows it.
		onNode(s, pod.Spec.NodeName, images+"tag --force "+pod.Status.ContainerStatuses[0].Image+" "+image)
		s.Cleanup(func() { onNode(s, pod.Spec.NodeName, images+"remove "+image) })
	}
	return image
}
