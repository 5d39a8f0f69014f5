package validate

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"windlass.dev/operators/kit/schedule"
)

// parsed reports a parser's error against a field of the spec.
func parsed(name, value string, err error) field.ErrorList {
	if err == nil {
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath("spec", name), value, err.Error())}
}

// timingParses checks a schedule and its zone apart, so that one's error does not hide the other's.
func timingParses(text, zone string) field.ErrorList {
	_, err := schedule.Parse("@daily", zone)
	problems := parsed("timeZone", zone, err)
	if strings.TrimSpace(text) != "" {
		_, err = schedule.Parse(text, "")
		problems = append(problems, parsed("schedule", text, err)...)
	}
	return problems
}
