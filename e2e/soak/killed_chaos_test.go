package soak

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chaosv1 "windlass.dev/apis/chaos/v1"
)

const herd, victims = 4, 2

func chaosRounds(k *killer) func(string) {
	k.StartPrey(herd)
	alive := func() sets.Set[types.UID] {
		pods := sets.New[types.UID]()
		for _, pod := range k.Pods(client.MatchingLabels{"app": "prey"}) {
			if pod.DeletionTimestamp == nil {
				pods.Insert(pod.UID)
			}
		}
		return pods
	}
	// The watch also sees a replacement that is evicted in its turn.
	everAlive := watch(k, &corev1.PodList{}, func(pod *corev1.Pod) map[string]string { return map[string]string{"pods": string(pod.UID)} })
	evicted := 0
	return func(name string) {
		monkey, before := &chaosv1.Monkey{}, alive()
		k.enter(creating)
		k.declare(monkey, name, "selector: app=prey, count: %d, dryRun: true", victims)
		k.WaitReady(monkey, name)
		k.expect("pods lost to a dry run", before.Difference(alive()).Len(), 0)

		k.enter(changing)
		k.declare(monkey, name, "selector: app=prey, count: %d, dryRun: false", victims)
		k.WaitReady(monkey, name)
		admitted := sets.New[types.UID]()
		for _, victim := range monkey.Status.Victims {
			if victim.Outcome == chaosv1.Evicted {
				admitted.Insert(victim.UID)
			}
		}
		k.expect("runs", monkey.Status.LastRun.Number, 2)
		k.expect("victims", len(monkey.Status.Victims), victims)

		k.enter(deleting)
		k.declare(monkey, name, "selector: app=prey, count: %d", herd)
		k.whileDown(func() { k.Delete(monkey, name) })
		k.StartPrey(herd)
		evicted += admitted.Len()
		k.expect("pods that are gone", sets.List(before.Difference(alive())), sets.List(admitted))
		k.expect("pods so far", everAlive.count("pods"), herd+evicted)
	}
}
