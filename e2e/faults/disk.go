package faults

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

// Disks is a small file system on each worker. kind's own volumes are folders on the host's disk, and have no limit.
type Disks struct {
	// Class is the storage class of their volumes.
	Class string
}

// MountDisks offers the disks as local volumes until the test ends.
func MountDisks(s *harness.Scope, mebibytes int64) Disks {
	s.Helper()
	d := Disks{Class: s.Namespace}
	create := func(object client.Object) {
		s.Must(s.Client.Create(s.Context(), object))
		s.Cleanup(func() { s.Must(s.Client.Delete(context.Background(), object)) })
	}
	create(&storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: d.Class},
		Provisioner: "kubernetes.io/no-provisioner", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	for _, node := range Workers {
		onNode(s, node, fmt.Sprintf("mkdir -p %s && mount -t tmpfs -o size=%dm tmpfs %[1]s", d.path(), mebibytes))
		// The memory is freed once the pods, which go with the namespace, let go of it too.
		s.Cleanup(func() { onNode(s, node, fmt.Sprintf("umount -l %s && rmdir %[1]s", d.path())) })
		create(&corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: d.Class + "-" + node},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName:       d.Class,
				AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Capacity:               corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(mebibytes<<20, resource.BinarySI)},
				PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: d.path()}},
				NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
					MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
				}}}},
			},
		})
	}
	return d
}

func (d Disks) path() string { return "/mnt/" + d.Class }

// Grow resizes every disk while it is in use.
func (d Disks) Grow(s *harness.Scope, mebibytes int64) {
	s.Helper()
	for _, node := range Workers {
		onNode(s, node, fmt.Sprintf("mount -o remount,size=%dm %s", mebibytes, d.path()))
	}
}

// Exhaust lets a file take every byte that is left on a node's disk.
func (d Disks) Exhaust(s *harness.Scope, node string) {
	s.Helper()
	// Were the disk not mounted, the file would fill the host's.
	onNode(s, node, fmt.Sprintf("mountpoint -q %s && LC_ALL=C cat /dev/zero 2>&1 >>%[1]s/filler | grep -q 'No space left'", d.path()))
}

// Release removes the file of Exhaust.
func (d Disks) Release(s *harness.Scope, node string) {
	s.Helper()
	onNode(s, node, "rm "+d.path()+"/filler")
}
