package standalone

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

// handoverTime is shorter than a Lease lasts, so a successor leads in time only if the Lease was released.
const handoverTime = 10 * time.Second

func assertLeads(s *harness.Scope, pod string) {
	s.Helper()
	s.Eventually(pod+" to lead", handoverTime, func() error {
		var leases coordinationv1.LeaseList
		if err := s.Client.List(s.Context(), &leases, client.InNamespace(harness.SystemNamespace)); err != nil {
			return err
		}
		for _, lease := range leases.Items {
			if holder := lease.Spec.HolderIdentity; holder != nil && strings.HasPrefix(*holder, pod) {
				return nil
			}
		}
		return errors.New("it holds no Lease")
	})
}

func assertServes(s *harness.Scope, pod string, port int, path, text string) {
	s.Helper()
	url := "http://" + s.In(harness.SystemNamespace).PortForward(pod, port) + path
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, url, nil)
	s.Must(err)
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.Must(err)
	if response.StatusCode != http.StatusOK || !strings.Contains(string(body), text) {
		s.Errorf("%s answered %s without %q: %.200s", path, response.Status, text, body)
	}
}

// assertPullSecret waits for a Ready pod with each prefix. The Secret need not exist, since the node has the images.
func assertPullSecret(s *harness.Scope, prefixes []string, secret string) {
	s.Helper()
	for _, prefix := range prefixes {
		pod := readyPod(s, prefix)
		if got := pod.Spec.ImagePullSecrets; len(got) != 1 || got[0].Name != secret {
			s.Errorf("%s pulls with %v, want %s", pod.Name, got, secret)
		}
	}
}

func readyPod(s *harness.Scope, prefix string) *corev1.Pod {
	s.Helper()
	var name string
	s.Eventually("a pod "+prefix, harness.Patience, func() error {
		for _, pod := range s.Pods(nil) {
			if name = pod.Name; strings.HasPrefix(name, prefix) {
				return nil
			}
		}
		return errors.New("there is none")
	})
	var pod corev1.Pod
	s.WaitReady(&pod, name)
	return &pod
}

// assertConfined checks that the operator may list its resources in the test's namespace and not in another.
func assertConfined(s *harness.Scope, o operator) {
	s.Helper()
	kind, err := s.Client.GroupVersionKindFor(o.resource)
	s.Must(err)
	mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind())
	s.Must(err)
	for namespace, want := range map[string]bool{s.Namespace: true, "default": false} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + harness.SystemNamespace + ":" + o.component + "-operator",
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: "list", Group: o.group, Resource: mapping.Resource.Resource,
			},
		}}
		s.Must(s.Client.Create(s.Context(), review))
		if review.Status.Allowed != want {
			s.Errorf("the operator may list %s in %s: %t, want %t", mapping.Resource.Resource, namespace, review.Status.Allowed, want)
		}
	}
}
