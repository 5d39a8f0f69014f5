// Package library assembles the library operator from its controllers.
package library

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/library/internal/book"
)

// Component describes the operator, for main and for tests.
func Component() startup.Component {
	return startup.Component{
		Name:        "library-operator",
		AddToScheme: []func(*runtime.Scheme) error{libraryv1.AddToScheme},
		Setup:       func(_ context.Context, rt *startup.Runtime) error { return book.Setup(rt) },
	}
}
