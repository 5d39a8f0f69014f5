package standalone

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"windlass.dev/e2e/harness"
)

const explorerAPI = "v1.explorer.windlass.dev"

var apiServices = schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}

func explorerLifecycle(r release) *features.FeatureBuilder {
	return features.New("lifecycle").
		Assess("installs with no BitcoinNetwork kind, and breaks no discovery", harness.Step(func(s *harness.Scope) {
			assertNothingInstalled(s)
			r.install(s, "explorer")
			r.run(s, "kubectl", "wait", "apiservice/"+explorerAPI, "--for=condition=Available", "--timeout=2m")
			s.Eventually("discovery", time.Minute, func() error {
				_, _, err := s.Clientset.Discovery().ServerGroupsAndResources()
				return err
			})
		})).
		Assess("uninstalls the APIService first, and hangs no namespace", harness.Step(func(s *harness.Scope) {
			api := watchDeletion(s, apiServices, "", explorerAPI)
			service := watchDeletion(s, corev1.SchemeGroupVersion.WithResource("services"), harness.SystemNamespace, "explorer")
			pod := watchDeletion(s, corev1.SchemeGroupVersion.WithResource("pods"), harness.SystemNamespace, readyPod(s.In(harness.SystemNamespace), "explorer").Name)
			undeploy(s, "explorer")
			if apiAt, serviceAt, podAt := api(), service(), pod(); apiAt > serviceAt || apiAt > podAt {
				s.Errorf("the APIService went at revision %d, its Service at %d and its pod at %d", apiAt, serviceAt, podAt)
			}
			s.In("").Delete(&corev1.Namespace{}, s.Namespace)
			s.In("").WaitGone(&corev1.Namespace{}, s.Namespace)
			assertNothingInstalled(s)
		}))
}

// watchDeletion returns a function that waits for the revision at which an object's deletion began.
// A kind cluster has one etcd, so revisions order the writes of all kinds.
func watchDeletion(s *harness.Scope, resource schema.GroupVersionResource, namespace, name string) func() int {
	s.Helper()
	objects, err := metadata.NewForConfig(s.Config)
	s.Must(err)
	changes, err := objects.Resource(resource).Namespace(namespace).Watch(s.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name=" + name, TimeoutSeconds: new(int64(harness.Patience.Seconds())),
	})
	s.Must(err)
	return func() int {
		defer changes.Stop()
		for change := range changes.ResultChan() {
			if object, ok := change.Object.(*metav1.PartialObjectMetadata); ok && (change.Type == watch.Deleted || object.DeletionTimestamp != nil) {
				revision, err := strconv.Atoi(object.ResourceVersion)
				s.Must(err)
				return revision
			}
		}
		s.Fatalf("%s %s was not deleted", resource.Resource, name)
		return 0
	}
}
