package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/rpcclient"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/controller"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/testenv"
)

const names = bitcoinv1.NetworkName("net")

// fixture is a namespace with an operator and a kubelet, for one network.
type fixture struct {
	*testing.T
	namespace string
	kubelet   *kubelet
	operator  *testenv.Running
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, namespace: cluster.Namespace(t)}
	f.kubelet = startKubelet(t, f.namespace)
	f.startOperator("agent:1")
	return f
}

func (f *fixture) startOperator(image string) {
	f.operator = cluster.Run(f.T, chart, controller.Component(controller.Settings{AgentImage: image, CoreImage: "core:1", Reach: f.kubelet.open}), f.namespace)
}

func (f *fixture) must(err error) {
	f.Helper()
	testenv.Must(f.T, err)
}

func (f *fixture) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: name}
}

func manifest(name, spec string) string {
	return fmt.Sprintf("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinNetwork\nmetadata: {name: %q}\nspec: %s", name, spec)
}

func (f *fixture) apply(spec string) {
	f.Helper()
	f.must(testenv.ApplyYAML(f.Context(), cluster, f.namespace, manifest(string(names), spec)))
}

func (f *fixture) get(name string, into client.Object) {
	f.Helper()
	f.must(cluster.Get(f.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, into))
}

func (f *fixture) secret(name string) map[string][]byte {
	f.Helper()
	var secret corev1.Secret
	f.get(name, &secret)
	return secret.Data
}

func (f *fixture) pods() []corev1.Pod {
	f.Helper()
	var pods corev1.PodList
	f.must(cluster.List(f.Context(), &pods, client.InNamespace(f.namespace)))
	return pods.Items
}

// runs changes when a pod is replaced or restarted.
func (f *fixture) runs() (runs string) {
	for _, pod := range f.pods() {
		runs += fmt.Sprintln(pod.Name, pod.UID, pod.Status.ContainerStatuses[0].RestartCount)
	}
	return runs
}

func (f *fixture) deletePod(ordinal int) {
	f.Helper()
	f.must(cluster.Delete(f.Context(), &corev1.Pod{ObjectMeta: f.named(names.Node(ordinal))}))
}

func (f *fixture) scale(nodes int32) {
	f.Helper()
	scale := &autoscalingv1.Scale{ObjectMeta: f.named(string(names)), Spec: autoscalingv1.ScaleSpec{Replicas: nodes}}
	f.must(cluster.SubResource("scale").Update(f.Context(), &bitcoinv1.BitcoinNetwork{ObjectMeta: scale.ObjectMeta}, client.WithSubResourceBody(scale)))
}

// await waits until the status of the current generation passes every check.
func (f *fixture) await(checks ...check) *bitcoinv1.BitcoinNetwork {
	f.Helper()
	var network *bitcoinv1.BitcoinNetwork
	testenv.Eventually(f.T, func() error {
		network = &bitcoinv1.BitcoinNetwork{}
		f.get(string(names), network)
		for i, passes := range checks {
			if network.Status.ObservedGeneration != network.Generation || !passes(network.Status) {
				return fmt.Errorf("check %d fails on %+v", i, network.Status)
			}
		}
		return nil
	})
	return network
}

type check func(bitcoinv1.BitcoinNetworkStatus) bool

func condition(kind, reason, inMessage string) check {
	return func(status bitcoinv1.BitcoinNetworkStatus) bool {
		found := meta.FindStatusCondition(status.Conditions, kind)
		return found != nil && found.Reason == reason && strings.Contains(found.Message, inMessage)
	}
}

func settledAt(height int32) check {
	return func(status bitcoinv1.BitcoinNetworkStatus) bool {
		return status.Height == height && meta.IsStatusConditionTrue(status.Conditions, "Ready") &&
			meta.IsStatusConditionTrue(status.Conditions, bitcoinv1.Converged)
	}
}

func peers(counts ...int32) check {
	return func(status bitcoinv1.BitcoinNetworkStatus) bool {
		for ordinal, node := range status.Nodes {
			if node.Peers != counts[ordinal] {
				return false
			}
		}
		return true
	}
}

// address waits for the node's pod to run, and returns where one of its ports is.
func (f *fixture) address(ordinal, port int) (address string) {
	f.Helper()
	testenv.Eventually(f.T, func() (err error) {
		address, _, err = f.kubelet.open(f.Context(), reach.Port{Pod: names.Node(ordinal), Number: port})
		return err
	})
	return address
}

// awaitView waits until a node's own answer passes the check.
func (f *fixture) awaitView(ordinal int, passes func(rpc.View) bool) (view rpc.View) {
	f.Helper()
	node := f.endpoint(ordinal)
	testenv.Eventually(f.T, func() (err error) {
		if view, err = node.Observe(f.Context(), rpc.Tip{}); err == nil && !passes(view) {
			err = fmt.Errorf("node %d answers %+v", ordinal, view)
		}
		return err
	})
	return view
}

// endpoint reaches a node with what the RPC Secret holds now.
func (f *fixture) endpoint(ordinal int) rpc.Endpoint {
	f.Helper()
	return rpc.Endpoint{Address: f.address(ordinal, rpcPort), Credentials: rpc.CredentialsIn(f.secret(names.RPC()))}
}

// client is a user's own client.
func (f *fixture) client(ordinal int) *rpcclient.Client { return f.connect(ordinal, true) }

func (f *fixture) connect(ordinal int, overHTTP bool) *rpcclient.Client {
	f.Helper()
	node := f.endpoint(ordinal)
	client, err := rpcclient.New(&rpcclient.ConnConfig{
		Host: node.Address, Endpoint: "ws", HTTPPostMode: overHTTP,
		User: node.User, Pass: node.Password, Certificates: []byte(node.Authority), DisableAutoReconnect: true,
	}, nil)
	f.must(err)
	f.Cleanup(client.Shutdown)
	return client
}

// mine is for btcd only. It takes the websocket path, which the operator does not.
func (f *fixture) mine(ordinal int, blocks uint32) chainhash.Hash {
	f.Helper()
	hashes, err := f.connect(ordinal, false).Generate(blocks)
	f.must(err)
	return *hashes[blocks-1]
}

// requireTip asks the nodes themselves, not the status.
func (f *fixture) requireTip(want string, ordinals ...int) {
	f.Helper()
	for _, ordinal := range ordinals {
		if got, err := f.client(ordinal).GetBestBlockHash(); err != nil || got.String() != want {
			f.Fatalf("node %d has %v (%v), want %s", ordinal, got, err, want)
		}
	}
}
