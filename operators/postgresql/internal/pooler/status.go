package pooler

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/reach"
)

// inspect counts the pods into the status, and returns why they are not all that the spec asks for.
func (r *reconciler) inspect(ctx context.Context, p *databasev1.Pooler, s *server) error {
	var list corev1.PodList
	if err := r.ListFor(ctx, p, &list); err != nil {
		return err
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	var targets []target
	var problems error
	outdated := false
	for _, pod := range pods {
		outdated = outdated || pod.Annotations[templateAnnotation] != r.templateDigest(p)
		if err := podProblem(&pod); err != nil {
			problems = errors.Join(problems, err)
		} else if s != nil {
			port := reach.Port{Namespace: p.Namespace, Pod: pod.Name, IP: pod.Status.PodIP, Number: int(pod.Spec.Containers[0].Ports[0].ContainerPort)}
			targets = append(targets, target{port: port, host: p.Child(), authority: string(s.authority.Cert), login: s.login})
		}
	}
	failures := r.probes.Sync(client.ObjectKeyFromObject(p), targets...)
	p.Status.CurrentInstances, p.Status.HealthyInstances = int32(len(pods)), 0
	for _, t := range targets {
		switch failure, probed := failures[t]; {
		case failure != "":
			problems = errors.Join(problems, outcome.Wait("QueryFailed", "a query through pod %s failed: %s", t.port.Pod, failure))
		case probed:
			p.Status.HealthyInstances++
		}
	}
	switch healthy := p.Status.HealthyInstances; {
	case healthy >= p.Spec.Instances && problems == nil && !outdated:
		return nil
	case s != nil && s.Status.Phase != databasev1.PhaseUp:
		return errors.Join(outcome.Wait("PostgresqlDown", "Postgresql %s is not up; see its status", s.Name), problems)
	case outdated:
		return errors.Join(problems, outcome.Wait("RollingOut", "replacing the pods"))
	default:
		return errors.Join(problems, outcome.Wait("Starting", "a query works through %d of %d pods", healthy, p.Spec.Instances))
	}
}

// podProblem says why a pod is not in the Service.
func podProblem(pod *corev1.Pod) error {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && len(pod.Spec.Containers[0].Ports) > 0 {
			return nil
		}
	}
	switch obstacle, found := children.ObstacleOf(pod); {
	case !found:
		return outcome.Wait(children.Starting, "pod %s is starting, or has yet to reach an instance that serves", pod.Name)
	case obstacle.LastWords != "":
		return outcome.Stall(obstacle.Reason, "pod %s %s, which end: %s", pod.Name, obstacle.Message, obstacle.LastWords)
	case obstacle.Reason == children.ImageUnavailable || obstacle.Reason == children.Crashing:
		return outcome.Stall(obstacle.Reason, "pod %s %s", pod.Name, obstacle.Message)
	default:
		return outcome.Wait(obstacle.Reason, "pod %s %s", pod.Name, obstacle.Message)
	}
}
