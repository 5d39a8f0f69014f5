package standalone

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

// inventory holds the Kind/name of each live object of a user.
type inventory map[types.UID]string

func takeInventory(s *harness.Scope, resource client.Object) inventory {
	s.Helper()
	resourceKind, err := s.Client.GroupVersionKindFor(resource)
	s.Must(err)
	kinds := []schema.GroupVersionKind{resourceKind}
	for _, kind := range []string{"Pod", "PersistentVolumeClaim", "Secret", "Service"} {
		kinds = append(kinds, corev1.SchemeGroupVersion.WithKind(kind))
	}
	objects := inventory{}
	for _, kind := range kinds {
		for _, object := range list(s, kind, client.InNamespace(s.Namespace)) {
			if object.DeletionTimestamp == nil {
				objects[object.UID] = kind.Kind + "/" + object.Name
			}
		}
	}
	return objects
}

func (before inventory) assertKept(s *harness.Scope, resource client.Object) {
	s.Helper()
	now := takeInventory(s, resource)
	for uid, name := range before {
		if _, kept := now[uid]; !kept {
			s.Errorf("%s was deleted or replaced", name)
		}
	}
}

var (
	crdKind    = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	policyKind = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy")
)

// assertNothingInstalled relies on a bare kind cluster having none of these.
func assertNothingInstalled(s *harness.Scope) {
	s.Helper()
	for _, kind := range []schema.GroupVersionKind{
		crdKind,
		appsv1.SchemeGroupVersion.WithKind("Deployment"),
		policyKind,
		admissionv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"),
		admissionv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"),
	} {
		for _, object := range list(s, kind, client.InNamespace(harness.SystemNamespace)) {
			s.Errorf("the cluster has the %s %s", kind.Kind, object.Name)
		}
	}
}

// deleteWhatIsKept follows the documented steps for removing a component for good.
func deleteWhatIsKept(s *harness.Scope, o operator) {
	s.Helper()
	for _, kind := range []client.Object{&admissionv1.ValidatingAdmissionPolicyBinding{}, &admissionv1.ValidatingAdmissionPolicy{}} {
		s.Must(s.Client.DeleteAllOf(s.Context(), kind, client.MatchingLabels{"windlass.dev/component": o.component}))
	}
	for _, crd := range list(s, crdKind) {
		if strings.HasSuffix(crd.Name, "."+o.group) {
			s.Delete(&apiextensionsv1.CustomResourceDefinition{}, crd.Name)
			s.WaitGone(&apiextensionsv1.CustomResourceDefinition{}, crd.Name)
		}
	}
}

func list(s *harness.Scope, kind schema.GroupVersionKind, options ...client.ListOption) []metav1.PartialObjectMetadata {
	s.Helper()
	var objects metav1.PartialObjectMetadataList
	objects.SetGroupVersionKind(kind)
	s.Must(s.Client.List(s.Context(), &objects, options...))
	return objects.Items
}
