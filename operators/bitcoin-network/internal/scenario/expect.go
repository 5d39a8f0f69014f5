package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/chain"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/kit/outcome"
)

// lookTimeout bounds one look at the nodes.
const lookTimeout = 5 * time.Second

type wait struct{ length time.Duration }

func (w wait) do(ctx context.Context, r *run) error {
	await.Pause(ctx, time.Until(r.result().StartedAt.Add(w.length)))
	return ctx.Err()
}

type expect struct {
	*bitcoinv1.ExpectStep
	// payment is the number of the pay step that Confirmations is about.
	payment int
}

// do gives the step its whole timeout again after a restart of the operator, whose absence may be why it is unmet.
func (e expect) do(ctx context.Context, r *run) error {
	if r.deadlines[r.mark()].IsZero() {
		r.deadlines[r.mark()] = time.Now().Add(e.Timeout.Length())
	}
	return r.await(ctx, func() error {
		late := time.Now().After(r.deadlines[r.mark()])
		unmet := e.look(ctx, r)
		problem, _ := errors.AsType[*outcome.Problem](unmet)
		switch {
		case unmet == nil || ctx.Err() != nil || problem != nil && problem.Stalled:
			return unmet
		case late:
			return outcome.Stall("ExpectationNotMet", "after %s, %v", e.Timeout.Length(), unmet)
		}
		return outcome.Wait("Expecting", "%v", unmet)
	})
}

// look asks the nodes themselves, since the network's status may be a second old.
func (e expect) look(ctx context.Context, r *run) error {
	ordinals := make([]bitcoinv1.Ordinal, r.network.Spec.Nodes)
	for ordinal := range ordinals {
		ordinals[ordinal] = bitcoinv1.Ordinal(ordinal)
	}
	if e.Node != nil && e.Converged == nil {
		ordinals = []bitcoinv1.Ordinal{*e.Node}
	}
	tips, err := r.tips(ctx, ordinals)
	if err != nil {
		// A network with a silent node is not converged.
		if e.Height == nil && e.MinHeight == nil && e.Confirmations == nil && !*e.Converged &&
			meta.IsStatusConditionFalse(r.network.Status.Conditions, bitcoinv1.Converged) {
			return nil
		}
		return err
	}
	for i, ordinal := range ordinals {
		if e.Node == nil || *e.Node == ordinal {
			if err := e.checkTip(r, tips[i]); err != nil {
				return fmt.Errorf("node %d %w", ordinal, err)
			}
		}
	}
	return e.checkConvergence(r.network, tips)
}

func (e expect) checkTip(r *run, tip *chain.Block) error {
	if e.Height != nil && tip.Height != *e.Height {
		return fmt.Errorf("is at height %d, not %d", tip.Height, *e.Height)
	}
	if e.MinHeight != nil && tip.Height < *e.MinHeight {
		return fmt.Errorf("is at height %d, below %d", tip.Height, *e.MinHeight)
	}
	if e.Confirmations == nil {
		return nil
	}
	id, err := r.payment(e.payment)
	if err != nil {
		return err
	}
	if has, _ := tip.Confirmations(*id); has < *e.Confirmations || has > 0 && *e.Confirmations == 0 {
		return fmt.Errorf("has %d confirmations of the payment of steps[%d], not %d", has, e.payment, *e.Confirmations)
	}
	return nil
}

// checkConvergence wants the network's status to agree with the nodes, so that it is current when the scenario ends.
func (e expect) checkConvergence(network *bitcoinv1.BitcoinNetwork, tips []*chain.Block) error {
	if e.Converged == nil {
		return nil
	}
	condition := meta.FindStatusCondition(network.Status.Conditions, bitcoinv1.Converged)
	if condition == nil {
		return errors.New("the network has no status")
	}
	if converged := condition.Status == metav1.ConditionTrue; converged != *e.Converged {
		return fmt.Errorf("the network's Converged is %s: %s", condition.Status, condition.Message)
	}
	agreed := network.Status.Partitions == nil
	for _, tip := range tips {
		agreed = agreed && tip == tips[0]
	}
	if agreed != *e.Converged || agreed && tips[0].Hash.String() != network.Status.BestBlockHash {
		return errors.New("the nodes' best blocks keep changing")
	}
	return nil
}

func (r *run) tips(ctx context.Context, ordinals []bitcoinv1.Ordinal) ([]*chain.Block, error) {
	nodes, tips := make([]rpc.Endpoint, len(ordinals)), make([]*chain.Block, len(ordinals))
	for i, ordinal := range ordinals {
		node, err := r.node(ctx, ordinal)
		if err != nil {
			return nil, err
		}
		nodes[i], nodes[i].Timeout = node, lookTimeout
	}
	var calls errgroup.Group
	for i, node := range nodes {
		calls.Go(func() (err error) {
			if tips[i], err = r.faucet.Chain.Tip(ctx, node); err != nil {
				err = fmt.Errorf("node %d does not answer: %w", ordinals[i], err)
			}
			return err
		})
	}
	err := calls.Wait()
	if err != nil {
		r.closePorts()
	}
	return tips, err
}
