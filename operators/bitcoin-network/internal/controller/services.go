package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/children"
)

type namedPort struct {
	name   string
	number int32
}

// ports are those of a node. A Service sends each only to the pods that have a port of its name.
func ports(withZMQ bool) []namedPort {
	all := []namedPort{{"rpc", bitcoinv1.RPCPort}, {"p2p", bitcoinv1.P2PPort}}
	if withZMQ {
		all = append(all, namedPort{"zmq-block", bitcoinv1.ZMQBlockPort}, namedPort{"zmq-tx", bitcoinv1.ZMQTxPort})
	}
	return all
}

func hasCore(network *bitcoinv1.BitcoinNetwork) bool {
	for ordinal := range int(network.Spec.Nodes) {
		if network.Spec.SettingsOf(ordinal).Implementation == bitcoinv1.Core {
			return true
		}
	}
	return false
}

func (r *reconciler) applyServices(ctx context.Context, network *bitcoinv1.BitcoinNetwork) error {
	// A client stays with one node, so that it reads what it has just written.
	clients := service(network, network.Names().RPC())
	clients.Spec.WithSessionAffinity(corev1.ServiceAffinityClientIP)
	// Names that resolve early keep a failed look-up out of DNS caches.
	headless := service(network, network.Names().Headless())
	headless.Spec.WithClusterIP(corev1.ClusterIPNone).WithPublishNotReadyAddresses(true)
	return errors.Join(
		children.Apply(ctx, r.children, network, clients, corev1ac.ExtractService),
		children.Apply(ctx, r.children, network, headless, corev1ac.ExtractService),
	)
}

func service(network *bitcoinv1.BitcoinNetwork, name string) *corev1ac.ServiceApplyConfiguration {
	spec := corev1ac.ServiceSpec().WithSelector(kind.Selector(network.Name))
	for _, port := range ports(hasCore(network)) {
		spec.WithPorts(corev1ac.ServicePort().WithName(port.name).WithProtocol(corev1.ProtocolTCP).
			WithPort(port.number).WithTargetPort(intstr.FromString(port.name)))
	}
	return corev1ac.Service(name, network.Namespace).WithSpec(spec)
}

// nodeHost is a node's name within its namespace.
func nodeHost(network *bitcoinv1.BitcoinNetwork, ordinal int) string {
	return network.Names().Node(ordinal) + "." + network.Names().Headless()
}

// inCluster qualifies a name so that it resolves from any namespace, whatever the cluster's domain.
func inCluster(network *bitcoinv1.BitcoinNetwork, host string) string {
	return host + "." + network.Namespace + ".svc"
}

// certificateHosts are the names that a client may know a node by, through a forwarded port too.
func certificateHosts(network *bitcoinv1.BitcoinNetwork, ordinal int) []string {
	hosts := []string{"localhost", "127.0.0.1", "::1"}
	for _, host := range []string{network.Names().RPC(), nodeHost(network, ordinal)} {
		hosts = append(hosts, host, host+"."+network.Namespace, inCluster(network, host), inCluster(network, host)+".cluster.local")
	}
	return hosts
}
