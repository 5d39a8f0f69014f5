package validate

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	chaosv1 "windlass.dev/apis/chaos/v1"
)

type monkey struct{ admitChanges[*chaosv1.Monkey] }

// ValidateCreate uses the operator's own parsers. The schema knows only the rough form of these fields.
func (monkey) ValidateCreate(_ context.Context, monkey *chaosv1.Monkey) (admission.Warnings, error) {
	spec := monkey.Spec
	_, err := spec.ParseSelector()
	return nil, refuse(monkey, append(parsed("selector", spec.Selector, err), timingParses(spec.Schedule, spec.TimeZone)...))
}

func (v monkey) ValidateUpdate(ctx context.Context, _, monkey *chaosv1.Monkey) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, monkey)
}
