// Package scenario runs BitcoinScenarios.
//
// Every step can be run again from its status and the chain, and then does only what is left. So there is one way
// to recover, from a failed call as from a killed operator: read the scenario afresh, and go on.
package scenario

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=bitcoin.windlass.dev,resources=bitcoinscenarios,verbs=get;list;watch
// +kubebuilder:rbac:groups=bitcoin.windlass.dev,resources=bitcoinscenarios/status,verbs=update

const networkIndex = "spec.network"

// Networks is what scenarios share with the controller of networks.
type Networks struct {
	Faucets *faucet.Registry
	Reach   reach.Opener
	// Probe has the named pods of a network asked now, so that its status follows sooner.
	Probe func(network types.NamespacedName, pods map[string]bool)
}

// controller gives each unfinished scenario a goroutine. Steps wait and call nodes, which a worker must not.
type controller struct {
	Networks
	client.Client
	uncached client.Reader
	events   events.EventRecorder

	lifetime context.Context
	runs     sync.WaitGroup
	mu       sync.Mutex
	running  map[types.NamespacedName]handle
}

type handle struct {
	uid  types.UID
	stop context.CancelFunc
}

// Setup adds the controller, and the index that Of needs.
func Setup(ctx context.Context, rt *startup.Runtime, networks Networks) error {
	lifetime, end := context.WithCancel(ctx)
	c := &controller{
		Networks: networks, Client: rt.GetClient(), uncached: rt.GetAPIReader(), events: rt.GetEventRecorder(bitcoinv1.Operator),
		lifetime: lifetime, running: map[types.NamespacedName]handle{},
	}
	return errors.Join(
		rt.GetFieldIndexer().IndexField(ctx, &bitcoinv1.BitcoinScenario{}, networkIndex, func(scenario client.Object) []string {
			return []string{scenario.(*bitcoinv1.BitcoinScenario).Spec.Network}
		}),
		// The lease is given up only after the last run has ended.
		rt.Add(manager.RunnableFunc(func(leading context.Context) error {
			<-leading.Done()
			c.mu.Lock()
			end()
			c.mu.Unlock()
			c.runs.Wait()
			return nil
		})),
		ctrl.NewControllerManagedBy(rt).WithOptions(startup.ControllerOptions()).For(&bitcoinv1.BitcoinScenario{}).Complete(c),
	)
}

// Of returns the cache's own copies of a network's scenarios, which must not be changed.
func Of(ctx context.Context, cache client.Reader, network *bitcoinv1.BitcoinNetwork) ([]bitcoinv1.BitcoinScenario, error) {
	var list bitcoinv1.BitcoinScenarioList
	err := cache.List(ctx, &list, client.InNamespace(network.Namespace), client.MatchingFields{networkIndex: network.Name}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// Reconcile starts or stops the scenario's run. A deleted scenario needs no finalizer: its partition is in its status.
func (c *controller) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var scenario bitcoinv1.BitcoinScenario
	if err := c.Get(ctx, request.NamespacedName, &scenario); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	wanted := scenario.UID != "" && scenario.DeletionTimestamp == nil && !finished(&scenario) && c.lifetime.Err() == nil
	current, running := c.running[request.NamespacedName]
	if running && (!wanted || current.uid != scenario.UID) {
		current.stop()
		delete(c.running, request.NamespacedName)
	}
	if wanted && current.uid != scenario.UID {
		lifetime, stop := context.WithCancel(ctrl.LoggerInto(c.lifetime, ctrl.LoggerFrom(ctx)))
		c.running[request.NamespacedName] = handle{uid: scenario.UID, stop: stop}
		c.runs.Go(func() { c.runToEnd(lifetime, request.NamespacedName, scenario.UID) })
	}
	return ctrl.Result{}, nil
}
