package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// keepArtifacts writes the objects, events and logs of the test's namespace and of the components.
func (s *Scope) keepArtifacts(ctx context.Context) {
	folder := RepositoryPath(s, "artifacts", s.Name())
	for _, namespace := range []string{s.Namespace, SystemNamespace} {
		scope, path := s.In(namespace), filepath.Join(folder, namespace)
		err := errors.Join(os.MkdirAll(path, 0o750),
			scope.keepEvents(ctx, path), scope.keepLogs(ctx, path), scope.keepObjects(ctx, path))
		if err != nil {
			s.Logf("some artifacts are missing: %v", err)
		}
	}
	s.Logf("logs, events and objects are in %s", folder)
}

func (s *Scope) keepEvents(ctx context.Context, folder string) error {
	var events corev1.EventList
	if err := s.Client.List(ctx, &events, client.InNamespace(s.Namespace)); err != nil {
		return err
	}
	var lines []string
	for _, event := range events.Items {
		lines = append(lines, fmt.Sprintf("%s %s %s/%s %s: %s\n", event.CreationTimestamp.UTC().Format(time.RFC3339),
			event.Type, event.InvolvedObject.Kind, event.InvolvedObject.Name, event.Reason, event.Message))
	}
	slices.Sort(lines)
	return os.WriteFile(filepath.Join(folder, "events.txt"), []byte(strings.Join(lines, "")), 0o600)
}

func (s *Scope) keepLogs(ctx context.Context, folder string) error {
	var pods corev1.PodList
	if err := s.Client.List(ctx, &pods, client.InNamespace(s.Namespace)); err != nil {
		return err
	}
	keep := func(pod, suffix string, options *corev1.PodLogOptions) error {
		logs, err := s.Clientset.CoreV1().Pods(s.Namespace).GetLogs(pod, options).DoRaw(ctx)
		if err != nil {
			return fmt.Errorf("reading the log of %s: %w", pod, err)
		}
		return os.WriteFile(filepath.Join(folder, pod+"."+options.Container+suffix), logs, 0o600)
	}
	var errs []error
	for _, pod := range pods.Items {
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			errs = append(errs, keep(pod.Name, ".log", &corev1.PodLogOptions{Container: container.Name}))
			if container.RestartCount > 0 {
				errs = append(errs, keep(pod.Name, ".previous.log", &corev1.PodLogOptions{Container: container.Name, Previous: true}))
			}
		}
	}
	return errors.Join(errs...)
}

// keepObjects leaves Secrets out, since CI publishes the artifacts.
func (s *Scope) keepObjects(ctx context.Context, folder string) error {
	kinds, err := s.namespacedKinds()
	errs := []error{err}
	for _, kind := range kinds {
		if kind.Kind == "Secret" {
			continue
		}
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		errs = append(errs, s.Client.List(ctx, &list, client.InNamespace(s.Namespace)))
		if len(list.Items) == 0 {
			continue
		}
		for i := range list.Items {
			list.Items[i].SetManagedFields(nil)
		}
		text, err := yaml.Marshal(&list)
		errs = append(errs, err, os.WriteFile(filepath.Join(folder, kind.Kind+".yaml"), text, 0o600))
	}
	return errors.Join(errs...)
}
