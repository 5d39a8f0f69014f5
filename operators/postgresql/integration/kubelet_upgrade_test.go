package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/postgresql/internal/pgtest"
)

// runUpgradePod runs an upgrade's pod to its end: the old image's export, and then the new image's container.
func (k *kubelet) runUpgradePod(ctx context.Context, object *corev1.Pod, claims []corev1.PersistentVolumeClaim) error {
	binOf := func(container corev1.Container) string {
		image, _, _ := strings.Cut(container.Image, "-")
		return k.bins[image]
	}
	exporter, upgrader := object.Spec.InitContainers[1], object.Spec.Containers[0]
	if object.Status.Phase == corev1.PodSucceeded || binOf(upgrader) == "" {
		return nil
	}
	scratch := filepath.Join(k.root, string(object.UID)[:8])
	exported, result := filepath.Join(k.root, "exported"), filepath.Join(scratch, "result")
	if err := errors.Join(os.MkdirAll(scratch, 0o700), pgtest.Own(scratch)); err != nil {
		return err
	}
	args := slices.Concat(upgrader.Args, []string{"--old=" + exported, "--run-dir=" + scratch, "--result=" + result})
	for _, claim := range claims {
		if source := object.Spec.Volumes[0].PersistentVolumeClaim; source != nil && source.ClaimName == claim.Name {
			args = append(args, "--volume="+filepath.Join(k.root, string(claim.UID)))
		}
	}
	export, upgrade := pgtest.Command(binOf(exporter), agentProgram, "export", exported), pgtest.Command(binOf(upgrader), agentProgram, args...)
	for _, variable := range upgrader.Env {
		upgrade.Env = append(upgrade.Env, variable.Name+"="+variable.Value)
	}
	var output []byte
	_, err := os.Stat(exported) // One export serves a whole test.
	if err != nil {
		output, err = export.CombinedOutput()
	}
	if err == nil {
		output, err = upgrade.CombinedOutput()
	}
	message, readErr := os.ReadFile(result)
	if err := errors.Join(err, readErr); err != nil {
		return errors.Join(err, os.WriteFile(filepath.Join(k.root, object.Name+".log"), fmt.Append(output, err), 0o600))
	}
	patch := client.MergeFrom(object.DeepCopy())
	object.Status.Phase = corev1.PodSucceeded
	object.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: upgrader.Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: string(message)}},
	}}
	return cluster.Status().Patch(ctx, object, patch)
}
