package controller

import (
	"context"
	"errors"

	"github.com/btcsuite/btcd/chainhash/v2"
	corev1 "k8s.io/api/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/outcome"
)

// rollOut replaces the pods whose settings have changed.
func (r *reconciler) rollOut(ctx context.Context, network *bitcoinv1.BitcoinNetwork, nodes []node, islands []int) error {
	replaceable, err := planRollout(network, nodes, islands)
	for _, pod := range replaceable {
		err = errors.Join(err, r.children.Remove(ctx, pod))
	}
	return err
}

// planRollout returns the outdated pods that can go now, and a problem if there is any outdated pod. One whose
// successor will not have its blocks, for lack of a volume or in another implementation, goes only while a node
// that stays has the same chain.
func planRollout(network *bitcoinv1.BitcoinNetwork, nodes []node, islands []int) (replaceable []*corev1.Pod, problem error) {
	type chain struct {
		island int
		tip    chainhash.Hash
	}
	holders, members := map[chain]int{}, map[int]int{}
	for ordinal, node := range nodes {
		if members[islands[ordinal]]++; node.view != nil {
			holders[chain{islands[ordinal], node.view.Tip.Hash}]++
		}
	}
	for ordinal, node := range nodes {
		settings := network.Spec.SettingsOf(ordinal)
		if node.pod == nil || node.pod.DeletionTimestamp != nil || node.pod.Annotations[settingsAnnotation] == digest(settings) {
			continue
		}
		safe := !network.Spec.Storage.Ephemeral && implementationOf(node.pod) == settings.Implementation
		if node.view == nil {
			// One that cannot start must be curable by a change of settings.
			safe = safe || node.pod.Status.Phase == corev1.PodPending || containerWaits(node.pod)
		} else if held := (chain{islands[ordinal], node.view.Tip.Hash}); !safe {
			if safe = holders[held] > 1 || node.view.Tip.Height == regtest.FoundingHeight; safe {
				holders[held]--
			}
		}
		switch {
		case safe:
			replaceable = append(replaceable, node.pod)
			problem = errors.Join(problem, outcome.Wait("Replacing", "Pod %s is being replaced, for its new settings", node.pod.Name))
		case members[islands[ordinal]] == 1:
			problem = errors.Join(problem, outcome.Stall("ChainAtRisk",
				"New settings need a new pod, which would lose the chain that only %s holds; link another node to it, or delete the pod", node.pod.Name))
		default:
			problem = errors.Join(problem, outcome.Wait("Replacing", "Pod %s gets its new settings once another node has its chain", node.pod.Name))
		}
	}
	return replaceable, problem
}
