package validate

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	databasev1 "windlass.dev/apis/database/v1"
)

type backup struct {
	admitChanges[*databasev1.Backup]
}

// ValidateCreate does not look for the server, which may be applied later.
func (backup) ValidateCreate(_ context.Context, backup *databasev1.Backup) (admission.Warnings, error) {
	spec := backup.Spec
	_, err := spec.Destination.Parse()
	return nil, refuse(backup, append(parsed("destination", string(spec.Destination), err), timingParses(spec.Schedule, spec.TimeZone)...))
}

func (v backup) ValidateUpdate(ctx context.Context, _, backup *databasev1.Backup) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, backup)
}

type restoreDrill struct {
	admitChanges[*databasev1.RestoreDrill]
}

func (restoreDrill) ValidateCreate(_ context.Context, drill *databasev1.RestoreDrill) (admission.Warnings, error) {
	return nil, refuse(drill, timingParses(drill.Spec.Schedule, drill.Spec.TimeZone))
}

func (v restoreDrill) ValidateUpdate(ctx context.Context, _, drill *databasev1.RestoreDrill) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, drill)
}
