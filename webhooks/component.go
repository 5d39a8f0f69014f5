// Package webhooks assembles the admission service. It watches no Windlass kind, so it runs whichever groups are installed.
package webhooks

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/serving"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/webhooks/internal/normalise"
	"windlass.dev/webhooks/internal/validate"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,resourceNames=windlass,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,resourceNames=webhooks-ca,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,verbs=create

// Component describes the service, for main and for tests.
func Component() startup.Component {
	named := metav1.ObjectMeta{Name: "windlass"}
	server := serving.New(&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named}, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: named})
	return startup.Component{
		Name:        "webhooks",
		AddToScheme: []func(*runtime.Scheme) error{databasev1.AddToScheme, bitcoinv1.AddToScheme, libraryv1.AddToScheme, chaosv1.AddToScheme},
		Flags:       server.Flags,
		Tune: func(options *ctrl.Options) {
			options.LeaderElection = false // Every replica serves.
			server.Tune(options)
		},
		Setup: func(_ context.Context, rt *startup.Runtime) error {
			normalise.Setup(rt)
			return errors.Join(server.Setup(rt), validate.Setup(rt))
		},
	}
}
