package harness

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const execTimeout = time.Minute

// Exec runs a command in a pod's default container and returns its standard output, trimmed.
func (s *Scope) Exec(pod string, command ...string) string {
	s.Helper()
	output, err := s.TryExec(pod, command...)
	s.Must(err)
	return output
}

// TryExec is Exec for commands that may fail. The error holds the standard error.
func (s *Scope) TryExec(podName string, command ...string) (string, error) {
	var pod corev1.Pod
	if err := s.TryGet(&pod, podName); err != nil {
		return "", err
	}
	container, named := pod.Annotations["kubectl.kubernetes.io/default-container"]
	if !named {
		container = pod.Spec.Containers[0].Name
	}
	ctx, cancel := context.WithTimeout(s.Context(), execTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	if err := s.framework.Resources().ExecInPod(ctx, s.Namespace, podName, container, command, &stdout, &stderr); err != nil {
		return "", fmt.Errorf("running %s in %s: %w: %s", command[0], podName, err, stderr.String())
	}
	return strings.TrimSpace(stdout.String()), nil
}
