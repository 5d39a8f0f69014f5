// Package explorer assembles the aggregated API server of explorer.windlass.dev. It stores and caches nothing, so it is
// ready whatever the state of the Bitcoin nodes, and also where their operator is not installed.
package explorer

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/apiserver"
	"windlass.dev/operators/bitcoin-network/explorer/internal/browse"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/serving"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,resourceNames=v1.explorer.windlass.dev,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,resourceNames=explorer-ca,verbs=list;watch;update
// +kubebuilder:rbac:namespace=windlass-system,groups="",resources=secrets,verbs=create

// Component describes the server, for main and for tests. open, if set, replaces the addresses of the nodes' pods.
func Component(open reach.Opener) startup.Component {
	server := serving.New(&apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: "v1.explorer.windlass.dev"}})
	server.AskForClientCertificates()
	return startup.Component{
		Name:        "explorer",
		AddToScheme: []func(*runtime.Scheme) error{bitcoinv1.AddToScheme, apiregistrationv1.AddToScheme},
		Flags:       server.Flags,
		Tune: func(options *ctrl.Options) {
			options.LeaderElection = false // Every replica serves.
			server.Tune(options)
		},
		Setup: func(ctx context.Context, rt *startup.Runtime) error {
			if open == nil {
				open = reach.New(rt.GetConfig(), rt.Options.PortForward)
			}
			if err := apiserver.Setup(ctx, rt, browse.NewSource(rt.GetAPIReader(), rt.Options.Namespaces, open)); err != nil {
				return err
			}
			return server.Setup(rt)
		},
	}
}
