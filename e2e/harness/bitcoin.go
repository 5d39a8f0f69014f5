package harness

import (
	"github.com/btcsuite/btcd/rpcclient"
	corev1 "k8s.io/api/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

// BitcoinRPCPort is the RPC port of a node's pod.
const BitcoinRPCPort = 18443

// BitcoinClient returns a client of one node, with the credentials of the network's Secret, until the step ends.
func (s *Scope) BitcoinClient(network bitcoinv1.NetworkName, ordinal int) *rpcclient.Client {
	s.Helper()
	var secret corev1.Secret
	s.Get(&secret, network.RPC())
	node, err := rpcclient.New(&rpcclient.ConnConfig{
		Host: s.PortForward(network.Node(ordinal), BitcoinRPCPort), HTTPPostMode: true,
		User: string(secret.Data["username"]), Pass: string(secret.Data["password"]), Certificates: secret.Data["ca.crt"],
	}, nil)
	s.Must(err)
	s.Cleanup(node.Shutdown)
	return node
}
