package validate

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/labels"
)

var greetingKind = labels.Kind{Name: libraryv1.GreetingLabel, Operator: libraryv1.Operator}

type greeting struct {
	admitChanges[*libraryv1.Greeting]
	cluster client.Reader
}

func (v greeting) ValidateCreate(ctx context.Context, greeting *libraryv1.Greeting) (admission.Warnings, error) {
	return nil, refuse(greeting, namesAreFree(ctx, v.cluster, greeting, greetingKind, []children{{configMap, []string{greeting.ConfigMapName()}}}))
}
