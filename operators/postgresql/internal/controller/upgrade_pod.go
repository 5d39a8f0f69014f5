package controller

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	taskAnnotation = "database.windlass.dev/task"
	exportDir      = scratchDir + "/old"
)

// newUpgradePod is the primary's pod on the new image, with the old image's programs copied in, since no stock image
// has both. Without the volume it only shows that both run, and pulls the image while the server still serves.
func newUpgradePod(s *server, agentImage string, from, target image, withVolume bool) *corev1.Pod {
	pod := newPod(s, s.Record.Primary.Instance, agentImage)
	pod.Name, pod.Spec.RestartPolicy, pod.Spec.AutomountServiceAccountToken = s.Names().Upgrade(), corev1.RestartPolicyOnFailure, new(false)
	pod.Spec.Affinity, pod.Spec.TopologySpreadConstraints = s.Spec.Affinity.DeepCopy(), nil
	delete(pod.Labels, databasev1.RoleLabel)

	upgrader := &pod.Spec.Containers[0]
	upgrader.Image, upgrader.Ports, upgrader.ReadinessProbe, upgrader.LivenessProbe = target.name, nil, nil, nil
	upgrader.Args = []string{"upgrade", fmt.Sprint("--to=", target.major), "--old=" + exportDir, "--run-dir=" + runDir}
	upgrader.Env = []corev1.EnvVar{{Name: "LANG", Value: "C.UTF-8"}}
	task := fmt.Sprintf("upgrading the data to PostgreSQL %d", target.major)
	if withVolume {
		settings := contract.Encode(contract.Settings{Parameters: parametersOf(s), VolumeBytes: s.Spec.Storage.Size.Value()})
		upgrader.Args = append(upgrader.Args, "--volume="+volumeDir)
		// The kubelet expands $(NAME).
		upgrader.Env = append(upgrader.Env, corev1.EnvVar{Name: contract.SettingsVariable, Value: strings.ReplaceAll(string(settings), "$", `\u0024`)})
	} else {
		task = "checking the images"
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
		upgrader.VolumeMounts = slices.DeleteFunc(upgrader.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == volumeDir })
		// It goes beside the primary, past any rule of the scheduler, so that the image is pulled where it is needed.
		upgrader.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m"), corev1.ResourceMemory: resource.MustParse("16Mi")}
		pod.Spec.InitContainers[0].Resources, pod.Spec.Affinity, pod.Spec.NodeName = upgrader.Resources, nil, s.primary().pod.Spec.NodeName
	}
	exporter := pod.Spec.InitContainers[0]
	exporter.Name, exporter.Image, exporter.Command = databasev1.ExportContainer, from.name, append(slices.Clone(upgrader.Command), "export", exportDir)
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, exporter)
	// Some builds look for their files only where they were installed, which in the official layout is here.
	home := fmt.Sprint("/usr/lib/postgresql/", from.major)
	upgrader.VolumeMounts = append(upgrader.VolumeMounts, corev1.VolumeMount{Name: "scratch", MountPath: home, SubPath: path.Base(exportDir) + home})
	pod.Annotations[taskAnnotation] = task
	pod.Annotations[templateAnnotation] = contract.Digest(fmt.Append(nil, task, " ", from.name, " ", target.name, " ", s.Record.Epoch))
	return pod
}
