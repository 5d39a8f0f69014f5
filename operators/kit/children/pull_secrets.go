package children

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
)

// PullSecrets name the Secrets, in each pod's own namespace, with which an operator's new pods pull their images.
type PullSecrets []corev1.LocalObjectReference

// AddFlag registers --image-pull-secrets.
func (p *PullSecrets) AddFlag(flags *flag.FlagSet) {
	flags.Func("image-pull-secrets", "comma-separated `list` of the Secrets, in each pod's namespace, with which new pods pull images", p.set)
}

func (p *PullSecrets) set(list string) error {
	*p = nil
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return fmt.Errorf("%q is not a Secret's name", name)
		}
		// Server-side apply refuses a name that is listed twice.
		if secret := (corev1.LocalObjectReference{Name: name}); !slices.Contains(*p, secret) {
			*p = append(*p, secret)
		}
	}
	return nil
}

// Configurations returns them for a pod that is applied.
func (p PullSecrets) Configurations() (secrets []*corev1ac.LocalObjectReferenceApplyConfiguration) {
	for _, secret := range p {
		secrets = append(secrets, corev1ac.LocalObjectReference().WithName(secret.Name))
	}
	return secrets
}

// MayCure reports whether a pod has failed to pull an image, runs nothing, and was made without one of these.
// A pod's pull Secrets cannot be changed, so only its replacement gets them.
func (p PullSecrets) MayCure(pod *corev1.Pod) bool {
	lacks := func(secret corev1.LocalObjectReference) bool {
		return !slices.Contains(pod.Spec.ImagePullSecrets, secret)
	}
	cannotPull := func(container corev1.ContainerStatus) bool {
		waiting := container.State.Waiting
		return waiting != nil && (waiting.Reason == "ErrImagePull" || waiting.Reason == "ImagePullBackOff")
	}
	return pod.Status.Phase == corev1.PodPending && slices.ContainsFunc(p, lacks) &&
		slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), cannotPull)
}
