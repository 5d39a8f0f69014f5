package library

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/operators/kit/metrics"
	"windlass.dev/operators/kit/startup"
)

func serveMetrics(rt *startup.Runtime) error {
	return metrics.Serve(rt,
		metrics.Readiness(&libraryv2.BookList{}, func(o *libraryv2.Book) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&libraryv1.LoanList{}, func(o *libraryv1.Loan) []metav1.Condition { return o.Status.Conditions }),
		metrics.Readiness(&libraryv1.GreetingList{}, func(o *libraryv1.Greeting) []metav1.Condition { return o.Status.Conditions }),
	)
}
