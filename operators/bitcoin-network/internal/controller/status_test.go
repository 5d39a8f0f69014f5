package controller

import (
	"slices"
	"strings"
	"testing"

	"github.com/btcsuite/btcd/chainhash/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/bitcoin-network/internal/topology"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
)

var (
	silent  rpc.Tip
	founded = rpc.Tip{Hash: chainhash.Hash{1}, Height: 200}
	next    = rpc.Tip{Hash: chainhash.Hash{2}, Height: 201}
	rival   = rpc.Tip{Hash: chainhash.Hash{3}, Height: 201}
)

// mesh returns three linked nodes.
func mesh(tips ...rpc.Tip) []node {
	peers := []rpc.Peer{{Identity: "a"}, {Identity: "b"}, {Identity: "c"}}
	nodes := make([]node, len(peers))
	for i, tip := range tips {
		nodes[i].pod = &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: peers[i].Identity, UID: types.UID(peers[i].Identity)},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
		if tip != silent {
			nodes[i].view = &rpc.View{Tip: tip, Peers: slices.Delete(slices.Clone(peers), i, i+1)}
		}
	}
	return nodes
}

func surveyed(nodes []node, partitions ...bitcoinv1.Groups) links {
	return links{Survey: wiring.NewSurvey(topology.Cut(topology.Links(bitcoinv1.Topology{}, 3), 3, partitions...), forWiring(nodes))}
}

func TestAPartitionIsInForceOnlyWhenNoRepairCanCrossIt(t *testing.T) {
	nodes := mesh(next, next, rival)
	nodes[0].view.Peers, nodes[1].view.Peers, nodes[2].view.Peers = []rpc.Peer{{Identity: "b"}}, []rpc.Peer{{Identity: "a"}}, nil
	for remedy, want := range map[wiring.Remedy]string{wiring.Connect: "LinksUnwanted", wiring.Copy: "LinksUnwanted", wiring.Disconnect: "Ready"} {
		network, cut := &bitcoinv1.BitcoinNetwork{}, surveyed(nodes, bitcoinv1.Groups{{0, 1}, {2}})
		cut.underWay = []wiring.Repair{{Remedy: remedy, Node: 2, Peer: 0}}
		if _, err := report(network, nodes, cut, 3, nil); err != nil || meta.FindStatusCondition(network.Status.Conditions, "Ready").Reason != want {
			t.Errorf("%s: got %v, %v", remedy, network.Status.Conditions, err)
		}
	}
}

func TestARolloutKeepsACopyOfEachChain(t *testing.T) {
	for name, test := range map[string]struct {
		spec       bitcoinv1.BitcoinNetworkSpec
		nodes      []node
		partition  bitcoinv1.Groups
		gone, said string
	}{
		"volumes keep it":       {bitcoinv1.BitcoinNetworkSpec{}, mesh(next, rival, silent), nil, "abc", "a is being replaced"},
		"one holder stays":      {bitcoinv1.BitcoinNetworkSpec{Storage: bitcoinv1.Storage{Ephemeral: true}}, mesh(next, next, next), nil, "ab", "c gets its new settings once"},
		"a hung node may be it": {bitcoinv1.BitcoinNetworkSpec{Storage: bitcoinv1.Storage{Ephemeral: true}}, mesh(silent, founded, next), nil, "b", "a gets"},
		"a lone node is asked about": {
			bitcoinv1.BitcoinNetworkSpec{NodeSettings: bitcoinv1.NodeSettings{Implementation: "Core"}},
			mesh(next, next, next), bitcoinv1.Groups{{0, 1}, {2}}, "a", "the chain that only c holds",
		},
	} {
		pods, problem := planRollout(&bitcoinv1.BitcoinNetwork{Spec: test.spec}, test.nodes, surveyed(test.nodes, test.partition).Graph.Island)
		gone := ""
		for _, pod := range pods {
			gone += pod.Name
		}
		if gone != test.gone || !strings.Contains(problem.Error(), test.said) {
			t.Errorf("%s: replaced %q, and said %v", name, gone, problem)
		}
	}
}

func TestConditionsFollowTheNetwork(t *testing.T) {
	unlinked, unready := mesh(next, next, next), mesh(next, next, next)
	unlinked[2].view.Peers = nil
	unready[1].pod.Status.Conditions = nil
	network := &bitcoinv1.BitcoinNetwork{Spec: bitcoinv1.BitcoinNetworkSpec{Nodes: 3}}
	for _, step := range []struct {
		name             string
		generation       int64
		nodes            []node
		pods             int
		ready, converged string
		best             rpc.Tip
	}{
		{"never converged", 1, mesh(next, founded, founded), 3, "Converging", "NodesBehind", next},
		{"converged", 1, mesh(founded, founded, founded), 3, "Ready", "OneTip", founded},
		{"a block on its way", 1, mesh(founded, next, founded), 3, "Ready", "NodesBehind", next},
		{"a fork", 1, mesh(next, rival, rival), 3, "Ready", "Forked", rival},
		{"a new spec", 2, mesh(next, rival, rival), 3, "Converging", "Forked", rival},
		{"converged again", 2, mesh(next, next, next), 3, "Ready", "OneTip", next},
		{"a node is down", 2, mesh(silent, next, next), 3, "NodesNotReady", "NodesNotReady", next},
		{"it is back, and behind", 2, mesh(founded, next, next), 3, "Converging", "NodesBehind", next},
		{"links are lost", 2, unlinked, 3, "LinksMissing", "OneTip", next},
		{"a pod is not in the Service", 2, unready, 3, "NodesNotReady", "OneTip", next},
		{"a pod too many", 2, mesh(next, next, next), 4, "ScalingDown", "OneTip", next},
	} {
		network.Generation = step.generation
		if _, err := report(network, step.nodes, surveyed(step.nodes), step.pods, nil); err != nil {
			t.Fatal(err)
		}
		status := network.Status
		ready, converged := meta.FindStatusCondition(status.Conditions, "Ready"), meta.FindStatusCondition(status.Conditions, "Converged")
		if ready.Reason != step.ready || converged.Reason != step.converged || status.Height != step.best.Height || status.BestBlockHash != step.best.Hash.String() {
			t.Errorf("%s: got %s and %s at %d, %s", step.name, ready.Reason, converged.Reason, status.Height, status.BestBlockHash)
		}
	}
}

func TestWhatIsDoneWithAPodAndSaidOfIt(t *testing.T) {
	running := corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "10.0.0.1", ContainerStatuses: []corev1.ContainerStatus{{}}}
	pulling := corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "no such tag"}}},
	}}
	unscheduled := corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "unbound claim"},
	}}
	leaving := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}}
	for name, test := range map[string]struct {
		status   corev1.PodStatus
		image    string
		claim    *corev1.PersistentVolumeClaim
		replaced bool
		said     string
	}{
		"running an old image":        {running, "old", nil, false, ""},
		"running on a deleted claim":  {running, "new", leaving, false, ""},
		"stuck on an old image":       {pulling, "old", nil, true, "ImagePullBackOff: no such tag"},
		"stuck on the current image":  {pulling, "new", nil, false, "ImagePullBackOff: no such tag"},
		"waiting for a deleted claim": {unscheduled, "new", leaving, true, "not scheduled: unbound claim"},
		"evicted":                     {corev1.PodStatus{Phase: corev1.PodFailed}, "new", nil, true, "waiting to start"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{imagesAnnotation: test.image}}, Status: test.status}
		replaced, said := needsReplacing(pod, test.claim, "new"), whyNotRunning(pod)
		if replaced != test.replaced || !strings.Contains(said, test.said) || (said == "") != (test.said == "") {
			t.Errorf("%s: replaced %t, said %q", name, replaced, said)
		}
	}
}
