package agent

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// publish sends clients to this instance. Every write carries the epoch and a resource version, so that an agent
// which wakes from a pause cannot undo its successor's. The EndpointSlice goes first: kube-proxy acts on one change
// at once and on the next a second later, and a label changes the read-only Service.
func (a *api) publish(ctx context.Context, record protocol.Record) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if err := a.pointService(ctx, record); err != nil {
		return err
	}
	var err error
	for instance := 1; instance <= databasev1.MaxInstances; instance++ {
		if instance != a.Instance && record.Involves(instance) {
			err = errors.Join(err, a.label(ctx, instance, databasev1.RoleStandby, record))
		}
	}
	if err = errors.Join(err, a.label(ctx, a.Instance, databasev1.RolePrimary, record)); err == nil {
		a.published = record.Epoch
	}
	return err
}

func (a *api) pointService(ctx context.Context, record protocol.Record) error {
	var slice discoveryv1.EndpointSlice
	if err := a.discovery.Get().Namespace(a.Namespace).Resource("endpointslices").Name(a.Server.ReadWrite()).Do(ctx).Into(&slice); err != nil {
		return err
	}
	wanted := slice.DeepCopy()
	wanted.Ports = []discoveryv1.EndpointPort{{Name: new(contract.PortName), Port: new(int32(a.PostgresPort)), Protocol: new(corev1.ProtocolTCP)}}
	wanted.Endpoints = []discoveryv1.Endpoint{{
		Addresses: []string{a.PodIP}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}, NodeName: &a.Node,
		TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: a.Namespace, Name: a.Server.Instance(a.Instance), UID: types.UID(a.PodUID)},
	}}
	if err := stamp(&wanted.ObjectMeta, record); err != nil || equality.Semantic.DeepEqual(wanted, &slice) {
		return err
	}
	return a.discovery.Put().Namespace(a.Namespace).Resource("endpointslices").Name(slice.Name).Body(wanted).Do(ctx).Error()
}

func (a *api) label(ctx context.Context, instance int, role databasev1.Role, record protocol.Record) error {
	var pod corev1.Pod
	err := a.core.Get().Namespace(a.Namespace).Resource("pods").Name(a.Server.Instance(instance)).Do(ctx).Into(&pod)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	if instance == a.Instance && string(pod.UID) != a.PodUID {
		return errSuperseded
	}
	stamped := pod.Annotations[contract.EpochAnnotation]
	if err := stamp(&pod.ObjectMeta, record); err != nil {
		return err
	}
	// A new pod is a standby without a stamp. Stamping it later, when nothing has changed, would be a write at rest.
	if pod.Labels[databasev1.RoleLabel] == string(role) && (stamped == pod.Annotations[contract.EpochAnnotation] || stamped == "" && role == databasev1.RoleStandby && a.published == record.Epoch) {
		return nil
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: pod.ResourceVersion,
		Labels:          map[string]string{databasev1.RoleLabel: string(role)},
		Annotations:     map[string]string{contract.EpochAnnotation: pod.Annotations[contract.EpochAnnotation]},
	}})
	if err != nil {
		return err
	}
	return a.core.Patch(types.MergePatchType).Namespace(a.Namespace).Resource("pods").Name(pod.Name).Body(patch).Do(ctx).Error()
}

// stamp marks an object with the epoch, unless it has a later one. An earlier server of the same name counts for nothing.
func stamp(object *metav1.ObjectMeta, record protocol.Record) error {
	prefix := record.SystemID + "/"
	if stamped, _ := strconv.ParseInt(strings.TrimPrefix(object.Annotations[contract.EpochAnnotation], prefix), 10, 64); stamped > record.Epoch {
		return errSuperseded
	}
	metav1.SetMetaDataAnnotation(object, contract.EpochAnnotation, prefix+strconv.FormatInt(record.Epoch, 10))
	return nil
}
