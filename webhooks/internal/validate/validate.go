// Package validate holds the checks that a schema cannot make, because they look at other objects.
package validate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	databasev1 "windlass.dev/apis/database/v1"
)

// Setup serves a validating webhook for each kind, at /validate-<group with hyphens>-<version>-<kind>.
func Setup(manager ctrl.Manager) error {
	// Reads skip the cache, so that a check sees what the previous document of a kubectl apply created.
	cluster := manager.GetAPIReader()
	return ctrl.NewWebhookManagedBy(manager, &databasev1.Postgresql{}).WithValidator(postgresql{cluster: cluster}).Complete()
}

// refuse turns all that is wrong with an object into one answer, which kubectl prints a line per field.
func refuse(object client.Object, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetName(), problems)
}

// deletable completes a validator. The configuration sends it no deletion, and it would refuse none.
type deletable[T client.Object] struct{}

func (deletable[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) { return nil, nil }
