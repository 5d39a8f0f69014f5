// Package library assembles the library operator from its controllers and its conversion webhook.
package library

import (
	"context"
	"errors"
	"flag"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/serving"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/library/internal/book"
	"windlass.dev/operators/library/internal/convert"
	"windlass.dev/operators/library/internal/greeting"
	"windlass.dev/operators/library/internal/loan"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=books.library.windlass.dev,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,resourceNames=library-operator-ca,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,verbs=create

// Component describes the operator, for main and for tests.
func Component() startup.Component {
	server := serving.New(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "books.library.windlass.dev"}})
	var converts, controls bool
	return startup.Component{
		Name:              libraryv1.Operator,
		AddToScheme:       []func(*runtime.Scheme) error{libraryv1.AddToScheme, libraryv2.AddToScheme, apiextensionsv1.AddToScheme},
		Children:          []client.Object{&corev1.ConfigMap{}},
		ReadyBeforeCaches: true, // Listing a Book that was stored as v1 takes conversion.
		Flags: func(flags *flag.FlagSet) {
			flags.BoolVar(&converts, "conversion", true, "serve the conversion webhook, which the API server can call only inside the cluster")
			flags.BoolVar(&controls, "controllers", true, "run the controllers")
			server.Flags(flags)
		},
		Tune: server.Tune,
		Setup: func(ctx context.Context, rt *startup.Runtime) (err error) {
			if converts {
				err = errors.Join(server.Setup(rt), convert.Setup(rt))
			}
			if controls {
				err = errors.Join(err, book.Setup(ctx, rt), loan.Setup(ctx, rt), greeting.Setup(rt), serveMetrics(rt))
			}
			return err
		},
	}
}
