package harness

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ApplySample applies a file of deploy/samples.
func (s *Scope) ApplySample(file string) {
	s.Helper()
	manifest, err := os.ReadFile(RepositoryPath(s, "deploy", "samples", file))
	s.Must(err)
	s.Apply(string(manifest))
}

// Apply applies YAML documents in the namespace.
func (s *Scope) Apply(manifest string) {
	s.Helper()
	s.Must(s.TryApply(manifest))
}

// TryApply is Apply for manifests that the cluster may refuse.
func (s *Scope) TryApply(manifest string, options ...client.ApplyOption) error {
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest))
	for {
		// Untyped, so that the server gets the fields as they were written and no zero values.
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the manifest: %w", err)
		}
		if len(object.Object) == 0 {
			continue
		}
		object.SetNamespace(s.Namespace)
		err := s.Client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(&object),
			append(options, client.FieldOwner("e2e"), client.ForceOwnership)...)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

// Get reads the named object into object.
func (s *Scope) Get(object client.Object, name string) {
	s.Helper()
	s.Must(s.TryGet(object, name))
}

// TryGet is Get for use inside Eventually.
func (s *Scope) TryGet(object client.Object, name string) error {
	// Decoding into a used object would keep the fields that the server has since dropped.
	reflect.ValueOf(object).Elem().SetZero()
	return s.Client.Get(s.Context(), s.Key(name), object)
}

// Delete asks for the named object's deletion. WaitGone waits for it.
func (s *Scope) Delete(object client.Object, name string, options ...client.DeleteOption) {
	s.Helper()
	s.Get(object, name)
	s.Must(s.Client.Delete(s.Context(), object, options...))
}

// Pods lists the pods that have the labels.
func (s *Scope) Pods(labels client.MatchingLabels) []corev1.Pod {
	s.Helper()
	var pods corev1.PodList
	s.Must(s.Client.List(s.Context(), &pods, client.InNamespace(s.Namespace), labels))
	return pods.Items
}
