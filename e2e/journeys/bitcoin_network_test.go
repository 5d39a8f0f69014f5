package journeys

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/harness"
)

const sampleNetwork = bitcoinv1.NetworkName("my-network")

var ofSampleNetwork = client.MatchingLabels{"app.kubernetes.io/name": "bitcoin-network", "app.kubernetes.io/instance": string(sampleNetwork)}

func TestBitcoinNetwork(t *testing.T) {
	t.Parallel()
	var tip string
	harness.Run(t, features.New("bitcoin network").
		Assess("becomes Ready with 200 blocks", harness.Step(func(s *harness.Scope) {
			s.ApplySample("bitcoin-network.yaml")
			var network bitcoinv1.BitcoinNetwork
			s.WaitReady(&network, string(sampleNetwork))
			if network.Status.Height != 200 {
				s.Fatalf("the height is %d", network.Status.Height)
			}
			awaitTip(s, 4, network.Status.BestBlockHash)
		})).
		Assess("serves the url in its Secret", harness.Step(checkRPCService)).
		Assess("has a block mined on one node on all", harness.Step(func(s *harness.Scope) {
			tip = mineBlock(s, 3)
			awaitTip(s, 4, tip)
		})).
		Assess("comes to rest", harness.Step(func(s *harness.Scope) { s.AssertAtRest(10 * time.Second) })).
		Assess("lets a killed node rejoin and catch up", harness.Step(func(s *harness.Scope) {
			deleteNodes(s, 0)
			tip = mineBlock(s, 1)
			awaitTip(s, 4, tip)
		})).
		Assess("keeps its chain when every node restarts at once", harness.Step(func(s *harness.Scope) {
			deleteNodes(s, 0, 1, 2, 3)
			awaitTip(s, 4, tip)
		})).
		Assess("takes credentials from a Secret", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {BC_RPC_USER: alice, BC_RPC_PASSWORD: 'p@ss word'}")
			s.Apply("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinNetwork\nmetadata: {name: my-network}\nspec: {nodes: 4, secret: login}")
			awaitTip(s, 4, tip)
			if got := string(rpcSecret(s)["password"]); got != "p@ss word" {
				s.Fatal("the RPC Secret has another password")
			}
		})).
		Assess("scales up", harness.Step(func(s *harness.Scope) {
			scaleNetwork(s, 5)
			awaitTip(s, 5, tip)
		})).
		Assess("scales down", harness.Step(func(s *harness.Scope) {
			scaleNetwork(s, 2)
			awaitTip(s, 2, tip)
			awaitChildren(s, 2, &corev1.PodList{}, &corev1.PersistentVolumeClaimList{})
		})).
		Assess("leaves nothing behind", harness.Step(func(s *harness.Scope) {
			s.Delete(&bitcoinv1.BitcoinNetwork{}, string(sampleNetwork))
			awaitChildren(s, 0, &corev1.PodList{}, &corev1.PersistentVolumeClaimList{}, &corev1.ServiceList{}, &corev1.SecretList{})
			s.Get(&corev1.Secret{}, "login")
		})))
}

func rpcSecret(s *harness.Scope) map[string][]byte {
	var secret corev1.Secret
	s.Get(&secret, sampleNetwork.RPC())
	return secret.Data
}

func mineBlock(s *harness.Scope, ordinal int) string {
	hashes, err := s.BitcoinClient(sampleNetwork, ordinal).Generate(1)
	s.Must(err)
	return hashes[0].String()
}

// awaitTip waits until status says that the network is ready and has converged on tip, then asks each node.
func awaitTip(s *harness.Scope, nodes int, tip string) {
	s.Helper()
	s.Eventually("every node to have "+tip, harness.Patience, func() error {
		var network bitcoinv1.BitcoinNetwork
		s.Get(&network, string(sampleNetwork))
		status := network.Status
		if status.ObservedGeneration != network.Generation || status.BestBlockHash != tip || len(status.Nodes) != nodes ||
			!meta.IsStatusConditionTrue(status.Conditions, "Ready") || !meta.IsStatusConditionTrue(status.Conditions, bitcoinv1.Converged) {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
	for ordinal := range nodes {
		if got, err := s.BitcoinClient(sampleNetwork, ordinal).GetBestBlockHash(); err != nil || got.String() != tip {
			s.Fatalf("node %d has %v (%v), want %s", ordinal, got, err, tip)
		}
	}
}

func checkRPCService(s *harness.Scope) {
	secret, roots := rpcSecret(s), x509.NewCertPool()
	roots.AppendCertsFromPEM(secret["ca.crt"])
	address, err := url.Parse(string(secret["url"]))
	s.Must(err)
	connection, err := tls.Dial("tcp", s.PortForward(sampleNetwork.Node(0), bitcoinv1.RPCPort), &tls.Config{RootCAs: roots, ServerName: address.Hostname()})
	s.Must(err)
	s.Must(connection.Close())
	s.Eventually("the Service to lead to every node", harness.Patience, func() error {
		var found discoveryv1.EndpointSliceList
		s.Must(s.Client.List(s.Context(), &found, client.InNamespace(s.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: sampleNetwork.RPC()}))
		ready := 0
		for _, slice := range found.Items {
			for _, endpoint := range slice.Endpoints {
				if *endpoint.Conditions.Ready && len(slice.Ports) == 2 {
					ready++
				}
			}
		}
		if ready != 4 {
			return fmt.Errorf("it leads to %d", ready)
		}
		return nil
	})
}

func deleteNodes(s *harness.Scope, ordinals ...int) {
	for _, ordinal := range ordinals {
		s.Delete(&corev1.Pod{}, sampleNetwork.Node(ordinal))
	}
	s.WaitCondition(&bitcoinv1.BitcoinNetwork{}, string(sampleNetwork), "Ready", metav1.ConditionFalse)
}

func scaleNetwork(s *harness.Scope, nodes int32) {
	named := metav1.ObjectMeta{Namespace: s.Namespace, Name: string(sampleNetwork)}
	scale := &autoscalingv1.Scale{ObjectMeta: named, Spec: autoscalingv1.ScaleSpec{Replicas: nodes}}
	s.Must(s.Client.SubResource("scale").Update(s.Context(), &bitcoinv1.BitcoinNetwork{ObjectMeta: named}, client.WithSubResourceBody(scale)))
}

func awaitChildren(s *harness.Scope, want int, lists ...client.ObjectList) {
	s.Helper()
	for _, list := range lists {
		s.Eventually(fmt.Sprintf("%d items in the %T", want, list), harness.Patience, func() error {
			s.Must(s.Client.List(s.Context(), list, client.InNamespace(s.Namespace), ofSampleNetwork))
			if got := meta.LenList(list); got != want {
				return fmt.Errorf("there are %d", got)
			}
			return nil
		})
	}
}
