package validate

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/kit/schedule"
)

type monkey struct{ admitChanges[*chaosv1.Monkey] }

// ValidateCreate uses the operator's own parsers. The schema knows only the rough form of these fields.
func (monkey) ValidateCreate(_ context.Context, monkey *chaosv1.Monkey) (admission.Warnings, error) {
	var problems field.ErrorList
	check := func(name, value string, err error) {
		if err != nil {
			problems = append(problems, field.Invalid(field.NewPath("spec", name), value, err.Error()))
		}
	}
	spec := monkey.Spec
	_, err := spec.ParseSelector()
	check("selector", spec.Selector, err)
	_, err = schedule.Parse("@daily", spec.TimeZone)
	check("timeZone", spec.TimeZone, err)
	if spec.Schedule != "" {
		_, err = schedule.Parse(spec.Schedule, "")
		check("schedule", spec.Schedule, err)
	}
	return nil, refuse(monkey, problems)
}

func (v monkey) ValidateUpdate(ctx context.Context, _, monkey *chaosv1.Monkey) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, monkey)
}
