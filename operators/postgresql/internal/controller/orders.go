package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/scram"
)

// ensureOrders keeps the agents' Secret: their settings and certificate, what to restore, and where to archive.
func (r *reconciler) ensureOrders(ctx context.Context, s *server, password string) error {
	var live corev1.Secret
	if _, err := r.Find(ctx, s.Postgresql, s.Names().Agent(), &live); err != nil {
		return err
	}
	var previous contract.Settings
	_ = json.Unmarshal(live.Data[contract.SettingsKey], &previous) // Without it, a new verifier is made.
	settings := contract.Settings{
		User: s.user(), Verifier: previous.Verifier, Parameters: parametersOf(s), VolumeBytes: s.Spec.Storage.Size.Value(),
		AccessRules: s.Spec.AccessRules,
	}
	identity, err := s.authority.EnsureLeaf(children.PairIn(&live), serverIdentity(s), time.Now())
	if err == nil && password != "" {
		settings.Verifier, err = scram.Verifier(password, previous.Verifier)
	}
	if err != nil {
		return err
	}
	encoded := contract.Encode(settings)
	s.settings, s.login = contract.Digest(encoded), contract.Digest([]byte(settings.Verifier))
	restore, restoreErr := r.planRestore(ctx, s, live.Data[contract.RestoreKey])
	data := map[string][]byte{
		contract.SettingsKey: encoded, contract.AuthorityKey: s.authority.Cert,
		corev1.TLSCertKey: identity.Cert, corev1.TLSPrivateKeyKey: identity.Key,
		contract.RestoreKey: restore, contract.ArchivingKey: r.planArchiving(ctx, s, live.Data[contract.ArchivingKey]),
	}
	maps.DeleteFunc(data, func(_ string, value []byte) bool { return value == nil })
	err = children.Apply(ctx, r.Writer, s.Postgresql, corev1ac.Secret(s.Names().Agent(), s.Namespace).WithData(data), corev1ac.ExtractSecret)
	s.hasOrders = err == nil
	return errors.Join(err, restoreErr)
}

func parametersOf(s *server) map[string]string {
	parameters := map[string]string{}
	for name, value := range s.Spec.Parameters {
		parameters[name] = fmt.Sprintf("%.4097s", value) // Enough for the agent to refuse.
	}
	return parameters
}

// serverIdentity lets sslmode=verify-full work through either Service, and through a forwarded port.
func serverIdentity(s *server) pki.Identity {
	identity := pki.Identity{CommonName: contract.ReplicationRole, Hosts: []string{"localhost", "127.0.0.1"}}
	for _, service := range []string{s.Names().ReadWrite(), s.Names().ReadOnly()} {
		qualified := service + "." + s.Namespace
		identity.Hosts = append(identity.Hosts, service, qualified, qualified+".svc", qualified+".svc.cluster.local")
	}
	return identity
}
