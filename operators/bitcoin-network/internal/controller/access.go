package controller

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/secretref"
)

const (
	generatedUser = "bitcoin"
	// copiedFromAnnotation names the user's Secret, on an RPC Secret whose credentials were not generated.
	copiedFromAnnotation = "bitcoin.windlass.dev/copied-from"
)

// access is what the RPC Secret holds, and so what the nodes accept.
type access struct {
	rpc.Credentials
	// revision changes with the Secret, and tells nothing about its content.
	revision string
}

func (a access) usable() bool { return a.User != "" && a.Password != "" && a.Authority != "" }

// applyAccess writes the RPC Secret. On an error it still returns what that holds, so that running nodes stay
// observed and wired while the user's Secret is missing.
func (r *reconciler) applyAccess(ctx context.Context, network *bitcoinv1.BitcoinNetwork) (access, error) {
	var stored corev1.Secret
	if _, err := r.children.Find(ctx, network, network.Names().RPC(), &stored); err != nil {
		return access{}, err
	}
	current := access{revision: stored.ResourceVersion, Credentials: rpc.CredentialsIn(stored.Data)}
	wanted, credentialsErr := r.wantedCredentials(ctx, network, &stored, current)
	authority, authorityErr := r.children.Authority(ctx, network, network.Names().Authority())
	if err := errors.Join(credentialsErr, authorityErr); err != nil {
		return current, err
	}
	wanted.Authority = string(authority.Cert)
	if err := children.Apply(ctx, r.children, network, rpcSecret(network, wanted), corev1ac.ExtractSecret); err != nil {
		return current, err
	}
	return access{Credentials: wanted, revision: current.revision}, nil
}

func (r *reconciler) wantedCredentials(
	ctx context.Context, network *bitcoinv1.BitcoinNetwork, stored *corev1.Secret, current access,
) (rpc.Credentials, error) {
	if network.Spec.Secret != "" {
		values, err := secretref.Read(ctx, r.children.Uncached, network.Namespace, network.Spec.Secret,
			bitcoinv1.SecretUserKey, bitcoinv1.SecretPasswordKey)
		if err != nil {
			return rpc.Credentials{}, err
		}
		return rpc.Credentials{User: values[0], Password: values[1]}, nil
	}
	if current.Password == "" || metav1.HasAnnotation(stored.ObjectMeta, copiedFromAnnotation) {
		return rpc.Credentials{User: generatedUser, Password: rand.Text()}, nil
	}
	return rpc.Credentials{User: generatedUser, Password: current.Password}, nil
}

func rpcSecret(network *bitcoinv1.BitcoinNetwork, credentials rpc.Credentials) *corev1ac.SecretApplyConfiguration {
	address := func(scheme string, port int) []byte {
		return []byte(scheme + net.JoinHostPort(inCluster(network, network.Names().RPC()), strconv.Itoa(port)))
	}
	secret := corev1ac.Secret(network.Names().RPC(), network.Namespace).WithData(map[string][]byte{
		"url":            address("https://", bitcoinv1.RPCPort),
		"p2p":            address("", bitcoinv1.P2PPort),
		rpc.UserKey:      []byte(credentials.User),
		rpc.PasswordKey:  []byte(credentials.Password),
		rpc.AuthorityKey: []byte(credentials.Authority),
	})
	if hasCore(network) {
		secret.WithData(map[string][]byte{"zmq-block": address("tcp://", bitcoinv1.ZMQBlockPort), "zmq-tx": address("tcp://", bitcoinv1.ZMQTxPort)})
	}
	if network.Spec.Secret != "" {
		secret.WithAnnotations(map[string]string{copiedFromAnnotation: network.Spec.Secret})
	}
	return secret
}
