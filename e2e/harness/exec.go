package harness

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
)

// execTimeout allows for a benchmark's loading of its data.
const execTimeout = 10 * time.Minute

// Exec runs a command in a pod's default container and returns its standard output, trimmed.
func (s *Scope) Exec(pod string, command ...string) string {
	s.Helper()
	output, err := s.TryExec(pod, command...)
	s.Must(err)
	return output
}

// TryExec is Exec for commands that may fail. The error holds the standard error.
func (s *Scope) TryExec(pod string, command ...string) (string, error) {
	return s.stream(pod, nil, command)
}

// Upload copies a program into a pod. The file appears whole.
func (s *Scope) Upload(pod, program, path string) {
	s.Helper()
	file, err := os.Open(program)
	s.Must(err)
	defer file.Close()
	_, err = s.stream(pod, file, []string{"sh", "-c", `cat >"$0.part" && chmod +x "$0.part" && mv "$0.part" "$0"`, path})
	s.Must(err)
}

func (s *Scope) stream(podName string, stdin io.Reader, command []string) (string, error) {
	var pod corev1.Pod
	if err := s.TryGet(&pod, podName); err != nil {
		return "", err
	}
	options := &corev1.PodExecOptions{
		Container: cmp.Or(pod.Annotations["kubectl.kubernetes.io/default-container"], pod.Spec.Containers[0].Name),
		Command:   command, Stdin: stdin != nil, Stdout: true, Stderr: true,
	}
	request := s.Clientset.CoreV1().RESTClient().Post().Namespace(s.Namespace).Resource("pods").Name(podName).SubResource("exec")
	executor, err := remotecommand.NewSPDYExecutor(s.Config, http.MethodPost, request.VersionedParams(options, scheme.ParameterCodec).URL())
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(s.Context(), execTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	if err := executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: &stdout, Stderr: &stderr}); err != nil {
		return "", fmt.Errorf("running %s in %s: %w: %s", command[0], podName, err, stderr.String())
	}
	return strings.TrimSpace(stdout.String()), nil
}
