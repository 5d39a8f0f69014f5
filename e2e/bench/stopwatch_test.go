package bench

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

// timeUntil returns the time from the start of act until a number of the namespace's objects have changed to pass a test.
// It watches, since the pause between polls would be longer than many of the times.
func timeUntil(s *harness.Scope, kind client.ObjectList, count int, act func(), passes func(client.Object) bool) time.Duration {
	s.Helper()
	watcher, err := client.NewWithWatch(s.Config, client.Options{Scheme: s.Client.Scheme()})
	s.Must(err)
	s.Must(watcher.List(s.Context(), kind, client.InNamespace(s.Namespace), client.Limit(1)))
	changes, err := watcher.Watch(s.Context(), kind, &client.ListOptions{Namespace: s.Namespace, Raw: &metav1.ListOptions{ResourceVersion: kind.GetResourceVersion()}})
	s.Must(err)
	defer changes.Stop()
	defer time.AfterFunc(harness.Patience, changes.Stop).Stop()
	// The API server ends a watch that is not read.
	passed, allPassed := sets.New[string](), make(chan time.Time, 1)
	go func() {
		defer close(allPassed)
		for change := range changes.ResultChan() {
			if object, ok := change.Object.(client.Object); ok && passes(object) && passed.Insert(object.GetName()).Len() == count {
				allPassed <- time.Now()
				return
			}
		}
	}()
	began := time.Now()
	act()
	ended, ok := <-allPassed
	if !ok {
		s.Fatalf("only %d of %d in the %T got there", passed.Len(), count, kind)
	}
	return ended.Sub(began)
}
