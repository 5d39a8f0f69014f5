package harness

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Manifest returns a resource for Apply. Its spec is a YAML mapping without the braces.
func (s *Scope) Manifest(kind client.Object, name, spec string) string {
	s.Helper()
	gvk, err := s.Client.GroupVersionKindFor(kind)
	s.Must(err)
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}", gvk.GroupVersion(), gvk.Kind, name, spec)
}
