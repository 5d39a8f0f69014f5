package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	discoveryv1ac "k8s.io/client-go/applyconfigurations/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/postgresql/internal/contract"
)

// ensureServices keeps both Services. The read-write one has no selector: the primary writes its EndpointSlice itself,
// which waits for no kubelet and can never list two pods. The read-only one follows readiness.
func (r *reconciler) ensureServices(ctx context.Context, s *server) error {
	standbys := kind.Selector(s.Name)
	standbys[databasev1.RoleLabel] = string(databasev1.RoleStandby)
	readOnlyErr := children.Apply(ctx, r.Writer, s.Postgresql, service(s, s.Names().ReadOnly(), standbys), corev1ac.ExtractService)

	name := s.Names().ReadWrite()
	if err := children.Apply(ctx, r.Writer, s.Postgresql, service(s, name, nil), corev1ac.ExtractService); err != nil {
		return errors.Join(readOnlyErr, err)
	}
	var readWrite corev1.Service
	if found, err := r.Find(ctx, s.Postgresql, name, &readWrite); !found {
		return errors.Join(readOnlyErr, err)
	}
	family := discoveryv1.AddressTypeIPv4
	if len(readWrite.Spec.IPFamilies) > 0 {
		family = discoveryv1.AddressType(readWrite.Spec.IPFamilies[0])
	}
	slice := discoveryv1ac.EndpointSlice(name, s.Namespace).WithAddressType(family).
		WithLabels(map[string]string{discoveryv1.LabelServiceName: name, discoveryv1.LabelManagedBy: "database.windlass.dev"})
	return errors.Join(readOnlyErr, children.Apply(ctx, r.Writer, s.Postgresql, slice, discoveryv1ac.ExtractEndpointSlice))
}

func service(s *server, name string, selector map[string]string) *corev1ac.ServiceApplyConfiguration {
	return corev1ac.Service(name, s.Namespace).WithSpec(corev1ac.ServiceSpec().WithSelector(selector).WithPorts(
		corev1ac.ServicePort().WithName(contract.PortName).WithProtocol(corev1.ProtocolTCP).
			WithPort(contract.PostgresPort).WithTargetPort(intstr.FromInt32(contract.PostgresPort))))
}

// failoverHeadStart keeps the operator's write clear of a successor's, which kube-proxy would then delay by a second.
const failoverHeadStart = 3 * time.Second

// dropStaleEndpoint empties the read-write Service once its pod is gone, since the address will go to another pod.
func (r *reconciler) dropStaleEndpoint(ctx context.Context, s *server) error {
	var slice discoveryv1.EndpointSlice
	err := r.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Names().ReadWrite()}, &slice)
	if err != nil || len(slice.Endpoints) == 0 || slice.Endpoints[0].TargetRef == nil {
		return client.IgnoreNotFound(err)
	}
	target := slice.Endpoints[0].TargetRef
	for _, i := range s.instances {
		if i.name != target.Name || i.pod == nil && !s.offline() || i.pod != nil && i.pod.UID == target.UID {
			continue
		}
		if i.pod != nil && len(s.instances) > 1 && time.Since(i.pod.CreationTimestamp.Time) < failoverHeadStart {
			s.recheck(failoverHeadStart - time.Since(i.pod.CreationTimestamp.Time))
			return nil
		}
		slice.Endpoints, slice.ManagedFields = nil, nil // The cache has only a part of them.
		if err := r.Update(ctx, &slice); !apierrors.IsConflict(err) {
			return err
		}
	}
	return nil
}
