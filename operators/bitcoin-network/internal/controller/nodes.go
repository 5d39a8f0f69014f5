package controller

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/children"
)

const (
	parallelCreates = 16
	// revisionAnnotation holds the revision of the RPC Secret that the pod was last told to mount.
	revisionAnnotation = "bitcoin.windlass.dev/secret-revision"
)

// inventory is a network's pods and claims, by ordinal.
type inventory struct {
	pods   map[int]*corev1.Pod
	claims map[int]*corev1.PersistentVolumeClaim
}

func (r *reconciler) takeInventory(ctx context.Context, network *bitcoinv1.BitcoinNetwork) (inventory, error) {
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	err := errors.Join(r.children.ListFor(ctx, network, &pods), r.children.ListFor(ctx, network, &claims))
	return inventory{pods: byOrdinal(network, pods.Items), claims: byOrdinal(network, claims.Items)}, err
}

// byOrdinal leaves out what only carries our labels, such as a copy made by kubectl debug.
func byOrdinal[T any, O interface {
	*T
	client.Object
}](network *bitcoinv1.BitcoinNetwork, items []T) map[int]O {
	found := map[int]O{}
	for i := range items {
		item := O(&items[i])
		ordinal, isNode := network.Names().Ordinal(item.GetName())
		if isNode && (metav1.GetControllerOf(item) == nil || metav1.IsControlledBy(item, network) || ofPredecessor(network, item)) {
			found[ordinal] = item
		}
	}
	return found
}

// ofPredecessor reports whether a child is of a deleted network of the same name, and awaits the garbage collector.
func ofPredecessor(network *bitcoinv1.BitcoinNetwork, child client.Object) bool {
	owner := metav1.GetControllerOf(child)
	return owner != nil && owner.Kind == "BitcoinNetwork" && owner.Name == network.Name && owner.UID != network.UID
}

func (r *reconciler) removeUnwanted(ctx context.Context, network *bitcoinv1.BitcoinNetwork, found inventory) (err error) {
	for ordinal, pod := range found.pods {
		if ordinal >= int(network.Spec.Nodes) || !metav1.IsControlledBy(pod, network) || r.images.pullSecrets.MayCure(pod) ||
			needsReplacing(pod, found.claims[ordinal], r.images.of(network.Spec.SettingsOf(ordinal))) {
			err = errors.Join(err, r.children.Remove(ctx, pod))
		}
	}
	for ordinal, claim := range found.claims {
		if ordinal >= int(network.Spec.Nodes) || ofPredecessor(network, claim) {
			err = errors.Join(err, r.children.Remove(ctx, claim))
		}
	}
	return err
}

// needsReplacing never holds for a running pod, so a new operator restarts no node. One that is down anyway
// takes the operator's new images, which may be the cure.
func needsReplacing(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim, images string) bool {
	ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	outdated := pod.Annotations[imagesAnnotation] != images && containerWaits(pod)
	// The kubelet mounts no claim that is being deleted, and the claim stays as long as the pod does.
	deadlocked := pod.Status.Phase == corev1.PodPending && claim != nil && claim.DeletionTimestamp != nil
	return ended || outdated || deadlocked
}

func containerWaits(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool { return container.State.Waiting != nil })
}

func (r *reconciler) createMissing(ctx context.Context, network *bitcoinv1.BitcoinNetwork, found inventory, founding regtest.Founding) error {
	var creates errgroup.Group
	creates.SetLimit(parallelCreates)
	// In order, so that status names the same failure in every pass.
	failures := make([]error, network.Spec.Nodes)
	for ordinal := range int(network.Spec.Nodes) {
		pod, claim := found.pods[ordinal], found.claims[ordinal]
		if claim != nil && (claim.DeletionTimestamp != nil || ofPredecessor(network, claim)) {
			continue // Its name is not free yet.
		}
		claimed := network.Spec.Storage.Ephemeral || claim != nil && metav1.IsControlledBy(claim, network)
		if claimed && pod != nil {
			continue
		}
		creates.Go(func() error {
			if !claimed {
				failures[ordinal] = children.Apply(ctx, r.children, network, nodeClaim(network, ordinal), corev1ac.ExtractPersistentVolumeClaim)
			}
			if pod == nil && failures[ordinal] == nil {
				failures[ordinal] = children.Apply(ctx, r.children, network, nodePod(network, ordinal, r.images, founding), corev1ac.ExtractPod)
			}
			return nil
		})
	}
	return errors.Join(creates.Wait(), errors.Join(failures...))
}

// refreshMounts touches the pod of each node that still has old credentials. The kubelet then updates the
// mounted Secrets at once, not within its minute or two.
func (r *reconciler) refreshMounts(ctx context.Context, nodes []node, access access) (err error) {
	for _, node := range nodes {
		if node.outdated && node.pod.Annotations[revisionAnnotation] != access.revision {
			touched := node.pod.DeepCopy()
			metav1.SetMetaDataAnnotation(&touched.ObjectMeta, revisionAnnotation, access.revision)
			err = errors.Join(err, client.IgnoreNotFound(r.children.Patch(ctx, touched, client.MergeFrom(node.pod))))
		}
	}
	return err
}
