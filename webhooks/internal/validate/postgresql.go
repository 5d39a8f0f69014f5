package validate

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/labels"
)

var (
	postgresqlKind   = labels.Kind{Name: databasev1.PostgresqlLabel, Operator: databasev1.Operator}
	storageClassPath = field.NewPath("spec", "storage", "storageClassName")
)

type postgresql struct {
	admitChanges[*databasev1.Postgresql]
	cluster client.Reader
}

func (v postgresql) ValidateCreate(ctx context.Context, server *databasev1.Postgresql) (admission.Warnings, error) {
	return nil, refuse(server, slices.Concat(
		namesAreFree(ctx, v.cluster, server, postgresqlKind, postgresqlChildren(server.Names())),
		storageClassExists(ctx, v.cluster, storageClassPath, server.Spec.Storage.StorageClassName),
	))
}

// ValidateUpdate checks only what changed: a class that was deleted since must not freeze the resource.
func (v postgresql) ValidateUpdate(ctx context.Context, old, server *databasev1.Postgresql) (admission.Warnings, error) {
	if ptr.Equal(old.Spec.Storage.StorageClassName, server.Spec.Storage.StorageClassName) {
		return nil, nil
	}
	return nil, refuse(server, storageClassExists(ctx, v.cluster, storageClassPath, server.Spec.Storage.StorageClassName))
}

// postgresqlChildren includes every instance that the server could have, so that scaling needs no check.
func postgresqlChildren(names databasev1.ServerName) []children {
	return []children{
		{service, []string{names.ReadWrite(), names.ReadOnly()}},
		{endpointSlice, []string{names.ReadWrite()}},
		{secret, []string{names.App(), names.Authority(), names.Agent()}},
		{serviceAccount, []string{names.Agent()}},
		{role, []string{names.Agent()}},
		{roleBinding, []string{names.Agent()}},
		{configMap, []string{names.State()}},
		{disruptionBudget, []string{names.Budget()}},
		{pod, names.Pods()},
		{volumeClaim, names.Instances()},
	}
}
