// Package controller reconciles BitcoinNetworks.
package controller

import (
	"context"
	"errors"
	"flag"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/bitcoin-network/internal/scenario"
	"windlass.dev/operators/bitcoin-network/internal/wiring"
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

const defaultCoreImage = "bitcoin/bitcoin:30"

var kind = labels.Kind{Name: bitcoinv1.BitcoinNetworkLabel, Operator: bitcoinv1.Operator}

// Settings are what the operator needs beyond the common options.
type Settings struct {
	// AgentImage holds the agent and btcd. The flag --agent-image sets it.
	AgentImage string
	// CoreImage is that of a Core node whose spec names none. The flag --core-image sets it.
	CoreImage string
	// PullSecrets are those of new pods. The flag --image-pull-secrets sets them.
	PullSecrets children.PullSecrets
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
			flags.StringVar(&settings.CoreImage, "core-image", defaultCoreImage, "`image` of new Bitcoin Core pods whose spec names none")
			settings.PullSecrets.AddFlag(flags)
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
	probes, faucets := newProbes(fromOperator), &faucet.Registry{}
	r := &reconciler{
		children: children.NewWriter(rt, kind),
		events:   rt.GetEventRecorder(kind.Operator),
		images:   images{agent: settings.AgentImage, core: settings.CoreImage, pullSecrets: settings.PullSecrets},
		probes:   probes,
		repairs:  &repairer{fromOperator: fromOperator, fromPeer: fromPeer, probes: probes, running: map[types.NamespacedName]map[repairKey]wiring.Repair{}},
		miners:   newMiners(fromOperator, faucets, probes),
		faucets:  faucets,
	}
	err := scenario.Setup(ctx, rt, scenario.Networks{Faucets: faucets, Reach: fromOperator, Probe: func(network types.NamespacedName, pods map[string]bool) {
		probes.PokeIf(network, func(node target) bool { return pods[node.pod] })
	}})
	if err != nil {
		return err
	}
	namedSecrets, err := secretref.Watch(ctx, rt, &bitcoinv1.BitcoinNetwork{}, &bitcoinv1.BitcoinNetworkList{},
		func(network *bitcoinv1.BitcoinNetwork) []string { return []string{network.Spec.Secret} })
	if err != nil {
		return err
	}
	controller := ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&bitcoinv1.BitcoinNetwork{}).
		WatchesRawSource(probes).WatchesRawSource(r.repairs).WatchesRawSource(r.miners).WatchesRawSource(namedSecrets).
		Watches(&bitcoinv1.BitcoinScenario{}, handler.EnqueueRequestsFromMapFunc(networkOf), builder.WithPredicates(partitionChanged))
	for _, child := range owned {
		controller.Owns(child)
	}
	return errors.Join(controller.Complete(r), serveMetrics(rt, probes))
}

func networkOf(_ context.Context, object client.Object) []ctrl.Request {
	return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: object.(*bitcoinv1.BitcoinScenario).Spec.Network}}}
}

var partitionChanged = predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
	was, now := update.ObjectOld.(*bitcoinv1.BitcoinScenario), update.ObjectNew.(*bitcoinv1.BitcoinScenario)
	return !equality.Semantic.DeepEqual(was.Status.Partition, now.Status.Partition) || now.DeletionTimestamp != nil || was.UID != now.UID
}}
