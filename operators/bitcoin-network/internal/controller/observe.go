package controller

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
	"windlass.dev/operators/kit/children"
)

// node is all that is known of one wanted node.
type node struct {
	// pod is nil if there is none.
	pod    *corev1.Pod
	target target
	// awaited means that its first probe has not ended.
	awaited bool
	answer
}

// observe points the probes at the running pods, and returns each wanted node with its latest answer.
func (r *reconciler) observe(network *bitcoinv1.BitcoinNetwork, found inventory, access access) []node {
	nodes := make([]node, network.Spec.Nodes)
	var targets []target
	for ordinal := range nodes {
		node := &nodes[ordinal]
		if pod := found.pods[ordinal]; pod != nil && metav1.IsControlledBy(pod, network) {
			node.pod = pod
		}
		if node.problem = whyNotRunning(node.pod); node.problem != "" {
			continue
		}
		if !access.usable() {
			node.problem = "cannot be called without credentials"
			continue
		}
		node.problem, node.awaited = "has not answered yet", true
		node.target = target{
			namespace: network.Namespace, pod: node.pod.Name, ip: node.pod.Status.PodIP, uid: node.pod.UID,
			restarts: node.pod.Status.ContainerStatuses[0].RestartCount, credentials: access.Credentials,
			implementation: implementationOf(node.pod),
		}
		targets = append(targets, node.target)
	}
	answers := r.probes.Sync(client.ObjectKeyFromObject(network), targets...)
	for ordinal, node := range nodes {
		if latest, probed := answers[node.target]; probed {
			nodes[ordinal].answer, nodes[ordinal].awaited = latest, false
		}
	}
	return nodes
}

// tooEarly reports whether a node that status calls ready still awaits its first probe, as after a restart of
// the operator. Writing status now would call it down for no reason. The probe's deadline bounds the wait.
func tooEarly(status bitcoinv1.BitcoinNetworkStatus, nodes []node) bool {
	return slices.ContainsFunc(status.Nodes, func(was bitcoinv1.NodeStatus) bool {
		return was.Ready && int(was.Ordinal) < len(nodes) && nodes[was.Ordinal].awaited
	})
}

// whyNotRunning returns "" for a pod that is worth probing.
func whyNotRunning(pod *corev1.Pod) string {
	if pod == nil {
		return "has no pod"
	}
	if pod.DeletionTimestamp != nil {
		return "is being deleted"
	}
	if obstacle, found := children.ObstacleOf(pod); found {
		return obstacle.Message
	}
	if pod.Status.PodIP == "" || len(pod.Status.ContainerStatuses) == 0 {
		return fmt.Sprintf("is waiting to start; if that lasts, see the events of the pod and the claim %s", pod.Name)
	}
	return ""
}

func podCondition(pod *corev1.Pod, wanted corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == wanted {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// forWiring identifies each node by its pod's UID, so that a dead pod's connection is not taken for its successor's.
func forWiring(nodes []node) []wiring.Node {
	views := make([]wiring.Node, len(nodes))
	for ordinal, node := range nodes {
		if node.pod != nil {
			views[ordinal] = wiring.Node{Identity: string(node.pod.UID), View: node.view}
		}
	}
	return views
}
