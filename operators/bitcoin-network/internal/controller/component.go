// Package controller reconciles BitcoinNetworks.
package controller

import (
	"context"
	"errors"
	"flag"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=bitcoin.windlass.dev,resources=bitcoinnetworks,verbs=get;list;watch
// +kubebuilder:rbac:groups=bitcoin.windlass.dev,resources=bitcoinnetworks/status,verbs=update
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=secrets;services,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

var kind = labels.Kind{Name: bitcoinv1.BitcoinNetworkLabel, Operator: bitcoinv1.Operator}

// Settings are what the operator needs beyond the common options.
type Settings struct {
	// AgentImage holds the agent and btcd. The flag --agent-image sets it.
	AgentImage string
	// Reach, if set, replaces pod addresses, for the operator and between nodes, where nodes run outside pods.
	Reach reach.Opener
}

// Component describes the operator.
func Component(settings Settings) startup.Component {
	owned := []client.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}, &corev1.Service{}, &corev1.Secret{}}
	return startup.Component{
		Name:        kind.Operator,
		AddToScheme: []func(*runtime.Scheme) error{bitcoinv1.AddToScheme},
		Children:    owned,
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&settings.AgentImage, "agent-image", "", "`image` of new node pods: the operator's own")
		},
		Setup: func(ctx context.Context, rt *startup.Runtime) error { return setUp(ctx, rt, settings, owned) },
	}
}

func setUp(ctx context.Context, rt *startup.Runtime, settings Settings, owned []client.Object) error {
	if settings.AgentImage == "" {
		return errors.New("--agent-image is not set: give the operator's own image, which node pods run")
	}
	fromOperator, fromPeer := reach.New(rt.GetConfig(), rt.Options.PortForward), reach.Opener(reach.Direct)
	if settings.Reach != nil {
		fromOperator, fromPeer = settings.Reach, settings.Reach
	}
	probes := newProbes(fromOperator)
	r := &reconciler{
		children: children.NewWriter(rt, kind),
		events:   rt.GetEventRecorder(kind.Operator),
		image:    settings.AgentImage,
		probes:   probes,
		repairs:  &repairer{fromOperator: fromOperator, fromPeer: fromPeer, probes: probes},
	}
	namedSecrets, err := secretref.Watch(ctx, rt, &bitcoinv1.BitcoinNetwork{}, &bitcoinv1.BitcoinNetworkList{},
		func(network *bitcoinv1.BitcoinNetwork) string { return network.Spec.Secret })
	if err != nil {
		return err
	}
	builder := ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&bitcoinv1.BitcoinNetwork{}).
		WatchesRawSource(probes).WatchesRawSource(r.repairs).WatchesRawSource(namedSecrets)
	for _, child := range owned {
		builder.Owns(child)
	}
	return builder.Complete(r)
}
