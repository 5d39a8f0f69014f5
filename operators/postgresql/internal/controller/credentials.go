package controller

import (
	"context"
	"crypto/rand"
	"errors"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/postgresql/internal/loginsecret"
)

// ensureSecrets keeps the applications' Secret and the agents' Secret.
// While the password cannot be had, the old one stays and everything else carries on.
func (r *reconciler) ensureSecrets(ctx context.Context, s *server) error {
	if s.authority.Cert == nil {
		return nil
	}
	password, err := r.ensureAppSecret(ctx, s)
	return errors.Join(err, r.ensureOrders(ctx, s, password))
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
