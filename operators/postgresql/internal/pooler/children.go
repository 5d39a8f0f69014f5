package pooler

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/contract"
)

func (r *reconciler) ensureChildren(ctx context.Context, p *databasev1.Pooler, s *server) error {
	// Each step needs the one before: pods would otherwise read someone else's Secret, or run on someone else's account.
	err := r.ensureSecret(ctx, p, s)
	if err == nil {
		err = r.ensureAccess(ctx, p, s)
	}
	if err == nil {
		err = r.ensureDeployment(ctx, p)
	}
	// A request to cancel a query comes on a new connection, and must reach the pod that has the query.
	service := corev1ac.Service(p.Child(), p.Namespace).WithSpec(corev1ac.ServiceSpec().
		WithSelector(kind.Selector(p.Name)).WithSessionAffinity(corev1.ServiceAffinityClientIP).
		WithPorts(corev1ac.ServicePort().WithName(contract.PortName).WithProtocol(corev1.ProtocolTCP).
			WithPort(contract.PostgresPort).WithTargetPort(intstr.FromInt32(contract.PostgresPort))))
	budget := policyv1ac.PodDisruptionBudget(p.Child(), p.Namespace).WithSpec(policyv1ac.PodDisruptionBudgetSpec().
		WithSelector(metav1ac.LabelSelector().WithMatchLabels(kind.Selector(p.Name))).
		WithMaxUnavailable(intstr.FromInt32(1)).WithUnhealthyPodEvictionPolicy("AlwaysAllow"))
	return errors.Join(err, children.Apply(ctx, r.Writer, p, service, corev1ac.ExtractService),
		children.Apply(ctx, r.Writer, p, budget, policyv1ac.ExtractPodDisruptionBudget))
}

// ensureSecret keeps the settings, and one certificate for both sides. It names neither the replication role nor
// the server's Services, so its holder can neither replicate nor pass for an instance.
func (r *reconciler) ensureSecret(ctx context.Context, p *databasev1.Pooler, s *server) error {
	var live corev1.Secret
	if _, err := r.Find(ctx, p, p.Child(), &live); err != nil {
		return err
	}
	qualified := p.Child() + "." + p.Namespace
	identity, err := s.authority.EnsureLeaf(children.PairIn(&live), pki.Identity{
		CommonName: contract.PoolerRole,
		Hosts:      []string{"localhost", "127.0.0.1", p.Child(), qualified, qualified + ".svc", qualified + ".svc.cluster.local"},
	}, time.Now())
	if err != nil {
		return err
	}
	return children.Apply(ctx, r.Writer, p, corev1ac.Secret(p.Child(), p.Namespace).WithData(map[string][]byte{
		contract.SettingsKey: contract.EncodePooling(p.Spec.Pooling), contract.AuthorityKey: s.authority.Cert,
		corev1.TLSCertKey: identity.Cert, corev1.TLSPrivateKeyKey: identity.Key,
	}), corev1ac.ExtractSecret)
}

// ensureAccess gives the pods an account that may watch their Secret and the instances' addresses, and nothing else.
func (r *reconciler) ensureAccess(ctx context.Context, p *databasev1.Pooler, s *server) error {
	return r.Account(ctx, p, p.Child(),
		children.Rule(corev1.GroupName, "secrets", []string{p.Child()}, "watch"),
		children.Rule(corev1.GroupName, "configmaps", []string{s.Names().State()}, "watch"),
	)
}
