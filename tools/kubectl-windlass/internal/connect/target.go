// Package connect leads from this machine to a server, a pooler or a Bitcoin node.
package connect

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
)

const postgresPort = 5432

// Kinds are those that can be connected to.
var Kinds = []kinds.Kind{kinds.Postgresql, kinds.Pooler, kinds.BitcoinNetwork}

// Choice picks among an object's pods.
type Choice struct {
	Standby bool
	Node    bitcoinv1.Ordinal
}

// Target is something to connect to, with its credentials.
type Target struct {
	cluster *cluster.Cluster
	// pod is asked for each connection, so that new ones follow a failover.
	pod   func(context.Context) (string, error)
	port  int
	login map[string][]byte
}

// Open reads the credentials of an object of one of the Kinds. It fails if no pod could take a connection.
func Open(ctx context.Context, c *cluster.Cluster, object client.Object, choice Choice) (*Target, error) {
	target := &Target{cluster: c, port: postgresPort}
	var secretName string
	var err error
	switch o := object.(type) {
	case *databasev1.Postgresql:
		secretName = o.Names().App()
		_, err = Instance(o, choice.Standby)
		target.pod = func(ctx context.Context) (string, error) {
			var now databasev1.Postgresql
			if err := c.Read(ctx, o.Name, &now); err != nil {
				return "", err
			}
			return Instance(&now, choice.Standby)
		}
	case *databasev1.Pooler:
		secretName = databasev1.ServerName(o.Spec.Postgresql).App()
		target.pod = func(ctx context.Context) (string, error) { return poolerPod(ctx, c, o) }
		_, err = target.pod(ctx)
	case *bitcoinv1.BitcoinNetwork:
		secretName, target.port = o.Names().RPC(), bitcoinv1.RPCPort
		target.pod = func(context.Context) (string, error) { return o.Names().Node(int(choice.Node)), nil }
		err = checkNode(o, choice.Node)
	}
	if err != nil {
		return nil, err
	}
	var secret corev1.Secret
	err = c.Read(ctx, secretName, &secret)
	target.login = secret.Data
	return target, err
}

// Dial opens one connection.
func (t *Target) Dial(ctx context.Context) (*cluster.Connection, error) {
	pod, err := t.pod(ctx)
	if err != nil {
		return nil, err
	}
	return t.cluster.Dial(ctx, pod, t.port)
}

// Instance returns the pod of a server's primary, or of a healthy standby.
func Instance(pg *databasev1.Postgresql, standby bool) (string, error) {
	if !standby {
		if pg.Status.Active == nil {
			return "", fmt.Errorf("no primary of Postgresql %s is up: %s", pg.Name, status.Of(pg).Message)
		}
		return pg.Status.Active.Name, nil
	}
	for _, instance := range pg.Status.Instances {
		if instance.Healthy && instance.Role == databasev1.RoleStandby {
			return instance.Name, nil
		}
	}
	return "", fmt.Errorf("no standby of Postgresql %s is healthy; spec.instances is %d", pg.Name, pg.Spec.Instances)
}

// poolerPod takes the first that is ready, so that a request to cancel a query reaches the pod that runs it.
func poolerPod(ctx context.Context, c *cluster.Cluster, pooler *databasev1.Pooler) (string, error) {
	none := fmt.Errorf("no pod of Pooler %s is ready: %s", pooler.Name, status.Of(pooler).Message)
	selector, err := labels.Parse(pooler.Status.Selector)
	if err != nil || selector.Empty() {
		return "", none
	}
	pods := c.Ask(ctx, cluster.Query{Kind: kinds.Pod, Labels: client.MatchingLabelsSelector{Selector: selector}})
	if pods.Err != nil {
		return "", pods.Err
	}
	for _, pod := range pods.Objects {
		if pod.GetDeletionTimestamp() == nil && slices.ContainsFunc(pod.(*corev1.Pod).Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		}) {
			return pod.GetName(), nil
		}
	}
	return "", none
}

func checkNode(network *bitcoinv1.BitcoinNetwork, ordinal bitcoinv1.Ordinal) error {
	switch nodes := network.Status.Nodes; {
	case ordinal < 0 || int32(ordinal) >= network.Spec.Nodes:
		return exit.Usage.Errorf("there is no node %d; they are numbered from 0 to %d", ordinal, network.Spec.Nodes-1)
	case int(ordinal) >= len(nodes):
		return fmt.Errorf("node %d has not started: %s", ordinal, status.Of(network).Message)
	case !nodes[ordinal].Ready:
		return fmt.Errorf("node %d does not answer: %s", ordinal, nodes[ordinal].Message)
	}
	return nil
}
