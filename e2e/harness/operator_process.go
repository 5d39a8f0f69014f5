package harness

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
)

// BuildOperator builds a component's operator from the checkout, and returns the program's path.
func BuildOperator(tb testing.TB, component string) string {
	tb.Helper()
	program := filepath.Join(tb.TempDir(), component+"-operator")
	build := exec.Command("go", "-C", RepositoryPath(tb, "operators", component), "build", "-o", program, "./cmd/"+filepath.Base(program))
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", component, err, output)
	}
	return program
}

// StandInFor stops the controllers of an operator's Deployment until the test ends.
// It returns the arguments with which a process on this machine takes their place.
func (s *Scope) StandInFor(operator string) []string {
	s.Helper()
	system := s.In(SystemNamespace)
	var original appsv1.Deployment
	system.Get(&original, operator)
	installed := original.Spec.Template.Spec.Containers[0].Args
	set := func(replicas int32, arguments []string) {
		// The test's own context has ended by the time of a cleanup.
		ctx, deployment := context.Background(), &appsv1.Deployment{}
		s.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			if err := s.Client.Get(ctx, system.Key(operator), deployment); err != nil {
				return err
			}
			deployment.Spec.Replicas, deployment.Spec.Template.Spec.Containers[0].Args = &replicas, arguments
			return s.Client.Update(ctx, deployment, client.FieldOwner("helm"))
		}))
		s.Eventually("the pods of "+operator, Patience, func() error {
			var pods corev1.PodList
			err := s.Client.List(ctx, &pods, client.InNamespace(SystemNamespace), client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
			for _, pod := range pods.Items {
				if !slices.Equal(pod.Spec.Containers[0].Args, arguments) || !IsTrue(&pod, "Ready") {
					return fmt.Errorf("%s is starting or stopping", pod.Name)
				}
			}
			if len(pods.Items) != int(replicas) {
				return errors.Join(err, fmt.Errorf("there are %d", len(pods.Items)))
			}
			return err
		})
	}
	s.Cleanup(func() { set(*original.Spec.Replicas, installed) })
	local := slices.Concat(installed, []string{"--leader-elect=false", "--port-forward", "--health-address=0", "--metrics-address=0"})
	if operator != libraryv1.Operator {
		set(0, installed)
		return local
	}
	// Only a pod can serve the conversion webhook, so one stays for that.
	set(1, slices.Concat(installed, []string{"--controllers=false"}))
	return append(local, "--conversion=false")
}
