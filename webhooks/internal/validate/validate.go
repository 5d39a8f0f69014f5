// Package validate holds the checks that a schema cannot make, because they need a parser or look at other objects.
package validate

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
)

// Setup serves a validating webhook for each kind, at /validate-<group with hyphens>-<version>-<kind>.
func Setup(manager ctrl.Manager) error {
	// A cache of our own would need the right to list every Secret, and hold the metadata of the whole cluster.
	cluster := manager.GetAPIReader()
	return errors.Join(
		ctrl.NewWebhookManagedBy(manager, &databasev1.Postgresql{}).WithValidator(postgresql{cluster: cluster}).Complete(),
		ctrl.NewWebhookManagedBy(manager, &databasev1.Backup{}).WithValidator(backup{}).Complete(),
		ctrl.NewWebhookManagedBy(manager, &databasev1.RestoreDrill{}).WithValidator(restoreDrill{}).Complete(),
		ctrl.NewWebhookManagedBy(manager, &bitcoinv1.BitcoinNetwork{}).WithValidator(bitcoinNetwork{cluster: cluster}).Complete(),
		ctrl.NewWebhookManagedBy(manager, &libraryv1.Greeting{}).WithValidator(greeting{cluster: cluster}).Complete(),
		ctrl.NewWebhookManagedBy(manager, &chaosv1.Monkey{}).WithValidator(monkey{}).Complete(),
	)
}

// refuse turns all that is wrong with an object into one answer, which kubectl prints a line per field.
func refuse(object client.Object, problems field.ErrorList) error {
	if len(problems) == 0 {
		return nil
	}
	return apierrors.NewInvalid(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetName(), problems)
}

// admitChanges completes a validator by admitting every update and deletion.
type admitChanges[T client.Object] struct{}

func (admitChanges[T]) ValidateUpdate(context.Context, T, T) (admission.Warnings, error) {
	return nil, nil
}

func (admitChanges[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) {
	return nil, nil
}
