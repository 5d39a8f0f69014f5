package controller

import (
	"context"
	"crypto/rand"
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
	"windlass.dev/operators/postgresql/internal/loginsecret"
	"windlass.dev/operators/postgresql/internal/scram"
)

// ensureCredentials keeps the applications' Secret and the agents' Secret.
// While the password cannot be had, the old one stays and everything else carries on.
func (r *reconciler) ensureCredentials(ctx context.Context, s *server) error {
	if s.authority.Cert == nil {
		return nil
	}
	password, err := r.ensureAppSecret(ctx, s)
	return errors.Join(err, r.ensureAgentSecret(ctx, s, password))
}

func (r *reconciler) ensureAppSecret(ctx context.Context, s *server) (password string, err error) {
	var live corev1.Secret
	if _, err := r.Find(ctx, s.Postgresql, s.Names().App(), &live); err != nil || s.user() == "" {
		return "", err
	}
	if password, err = r.choosePassword(ctx, s, string(live.Data["password"])); err != nil {
		return "", err
	}
	secret := corev1ac.Secret(s.Names().App(), s.Namespace).WithData(loginsecret.Data(s.Postgresql, s.user(), password, s.user(), s.authority.Cert))
	if err := children.Apply(ctx, r.Writer, s.Postgresql, secret, corev1ac.ExtractSecret); err != nil {
		return "", err
	}
	return password, nil
}

func (r *reconciler) choosePassword(ctx context.Context, s *server, current string) (string, error) {
	switch {
	case s.Spec.Password != "":
		return s.Spec.Password, nil
	case s.Spec.PasswordSecret == "" && current != "":
		return current, nil
	case s.Spec.PasswordSecret == "":
		return rand.Text(), nil
	}
	return loginsecret.ReadPassword(ctx, r.Uncached, s.Namespace, s.Spec.PasswordSecret)
}

func (r *reconciler) ensureAgentSecret(ctx context.Context, s *server, password string) error {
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
