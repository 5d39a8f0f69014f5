package bench

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/harness"
)

// floor runs a network's pods with no operator: nothing probes or links them.
type floor struct {
	*harness.Scope
	set appsv1.StatefulSet
}

// newFloor copies the pod and the claim of a real network, and keeps that network's Secrets.
func newFloor(s *harness.Scope) *floor {
	model := &network{Scope: s}
	model.create(1)
	pod, labels := model.pod(0).Spec, map[string]string{"app": "floor"}
	pod.NodeName, pod.Hostname, pod.Subdomain = "", "", ""
	f := &floor{Scope: s, set: appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "floor"},
		Spec: appsv1.StatefulSetSpec{
			PodManagementPolicy: appsv1.ParallelPodManagement, Selector: &metav1.LabelSelector{MatchLabels: labels},
			PersistentVolumeClaimRetentionPolicy: &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete"},
		},
	}}
	if !*ephemeral {
		var claim corev1.PersistentVolumeClaim
		s.Get(&claim, networkName.Node(0))
		claim.Spec.VolumeName = ""
		f.set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claim.Spec}}
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == "data" })
	}
	f.set.Spec.Template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod}

	s.Delete(&bitcoinv1.BitcoinNetwork{}, string(networkName), client.PropagationPolicy(metav1.DeletePropagationOrphan))
	s.WaitGone(&bitcoinv1.BitcoinNetwork{}, string(networkName))
	s.Delete(&corev1.Pod{}, networkName.Node(0))
	s.Must(s.Client.DeleteAllOf(s.Context(), &corev1.PersistentVolumeClaim{}, client.InNamespace(s.Namespace)))
	awaitEmpty(s)
	return f
}

// start returns how long it took until every pod was Ready.
func (f *floor) start(nodes int) time.Duration {
	set, began := f.set.DeepCopy(), time.Now()
	set.Spec.Replicas = new(int32(nodes))
	f.Must(f.Client.Create(f.Context(), set))
	poll(f.Scope, func() bool {
		f.Get(set, f.set.Name)
		return int(set.Status.ReadyReplicas) == nodes
	})
	return time.Since(began)
}

func (f *floor) remove() {
	f.Delete(&appsv1.StatefulSet{}, f.set.Name)
	awaitEmpty(f.Scope)
}
