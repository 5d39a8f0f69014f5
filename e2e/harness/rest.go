package harness

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	settleTimeout = 30 * time.Second
	settledAfter  = 2 * time.Second
)

// AssertAtRest lets the last change settle, then fails if any object in the namespace is
// created, written or deleted during the period.
func (s *Scope) AssertAtRest(period time.Duration) {
	s.Helper()
	kinds, err := s.namespacedKinds()
	s.Must(err)
	s.Eventually("the namespace to settle", settleTimeout, func() error { return s.checkStill(kinds, settledAfter) })
	if err := s.checkStill(kinds, period); err != nil {
		s.Fatalf("not at rest for %s: %v", period, err)
	}
}

func (s *Scope) checkStill(kinds []schema.GroupVersionKind, period time.Duration) error {
	before, err := s.resourceVersions(s.Context(), kinds)
	if err != nil {
		return err
	}
	time.Sleep(period)
	after, err := s.resourceVersions(s.Context(), kinds)
	if err != nil {
		return err
	}
	var moved []string
	for object, version := range after {
		if before[object] != version {
			moved = append(moved, object)
		}
	}
	for object := range before {
		if _, exists := after[object]; !exists {
			moved = append(moved, object)
		}
	}
	if len(moved) > 0 {
		slices.Sort(moved)
		return fmt.Errorf("these changed: %v", moved)
	}
	return nil
}

// ResourceVersions maps Kind/name to the resource version, for all that the namespace holds but Events and Leases.
func (s *Scope) ResourceVersions() map[string]string {
	s.Helper()
	kinds, err := s.namespacedKinds()
	s.Must(err)
	versions, err := s.resourceVersions(s.Context(), kinds)
	s.Must(err)
	return versions
}

// resourceVersions maps Kind/name to the resource version.
func (s *Scope) resourceVersions(ctx context.Context, kinds []schema.GroupVersionKind) (map[string]string, error) {
	versions := map[string]string{}
	for _, kind := range kinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		if err := s.Client.List(ctx, &list, client.InNamespace(s.Namespace)); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
		for _, object := range list.Items {
			versions[kind.Kind+"/"+object.Name] = object.ResourceVersion
		}
	}
	return versions, nil
}

// namespacedKinds lists the kinds that hold a namespace's state. Events and Leases are meant to move, and are left out.
func (c *Cluster) namespacedKinds() ([]schema.GroupVersionKind, error) {
	groups, err := discovery.ServerPreferredNamespacedResources(c.Clientset.Discovery())
	if err != nil {
		return nil, fmt.Errorf("discovering kinds: %w", err)
	}
	var kinds []schema.GroupVersionKind
	for _, group := range groups {
		for _, resource := range group.APIResources {
			if slices.Contains(resource.Verbs, "watch") && resource.Kind != "Event" && resource.Kind != "Lease" {
				kinds = append(kinds, schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind))
			}
		}
	}
	return kinds, nil
}
