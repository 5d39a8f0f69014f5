package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OperatorPod returns the one pod of a Deployment in SystemNamespace.
func (s *Scope) OperatorPod(deployment string) *corev1.Pod {
	s.Helper()
	var pod corev1.Pod
	s.Eventually("one pod of "+deployment, Patience, func() error {
		pods := s.In(SystemNamespace).Pods(client.MatchingLabels{"app.kubernetes.io/name": deployment})
		if len(pods) != 1 {
			return fmt.Errorf("there are %d", len(pods))
		}
		pod = pods[0]
		return nil
	})
	return &pod
}

// RunTool runs a script of tools/ on a kind cluster, and returns its output.
func RunTool(tb testing.TB, kindCluster, name string, arguments ...string) string {
	tb.Helper()
	command := exec.Command(RepositoryPath(tb, "tools", name), arguments...)
	command.Env = append(os.Environ(), "WINDLASS_CLUSTER="+kindCluster, "CONTEXT=")
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		tb.Fatalf("tools/%s %s: %v\n%s", name, strings.Join(arguments, " "), err, &stderr)
	}
	return strings.TrimSpace(string(output))
}
