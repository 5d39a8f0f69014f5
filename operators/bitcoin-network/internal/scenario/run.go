package scenario

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/kit/outcome"
)

// run is one attempt to take a scenario from where its status is to its end.
type run struct {
	*controller
	scenario *bitcoinv1.BitcoinScenario
	// stored is the scenario as the API server has it.
	stored  *bitcoinv1.BitcoinScenario
	network *bitcoinv1.BitcoinNetwork
	faucet  *faucet.Faucet
	ports   map[port]opened
	// deadlines are those of expect steps, and outlast the attempt.
	deadlines map[regtest.Mark]time.Time
}

func (c *controller) runToEnd(ctx context.Context, key types.NamespacedName, uid types.UID) {
	deadlines := map[regtest.Mark]time.Time{}
	for began, steps := time.Now(), 0; ctx.Err() == nil; pause(ctx, began) {
		r := &run{controller: c, scenario: &bitcoinv1.BitcoinScenario{}, ports: map[port]opened{}, deadlines: deadlines}
		err := c.uncached.Get(ctx, key, r.scenario)
		if apierrors.IsNotFound(err) || err == nil && (r.scenario.UID != uid || finished(r.scenario)) {
			return
		}
		if err == nil {
			r.stored = r.scenario.DeepCopy()
			err = r.conclude(ctx, r.steps(ctx))
			r.closePorts()
		}
		if err == nil {
			return
		}
		ctrl.LoggerFrom(ctx).V(1).Info("Going on after an error", "error", err.Error())
		if now := len(r.scenario.Status.Steps); now > steps {
			began, steps = time.Now(), now
		}
	}
}

// steps returns an outcome.Stall if the scenario has failed, and any other error if it is to be tried again.
func (r *run) steps(ctx context.Context) error {
	if err := r.await(ctx, r.canStart); err != nil {
		return err
	}
	status := &r.scenario.Status
	actions, err := compile(r.scenario.Spec.Steps, len(status.Steps), r.network.Spec.Nodes)
	if err != nil {
		return err
	}
	if err := r.openFaucet(ctx); err != nil {
		return err
	}
	status.NetworkUID = r.network.UID
	for number := done(status); number < len(actions); number++ {
		if number == len(status.Steps) {
			status.Steps = append(status.Steps, bitcoinv1.StepStatus{
				Name: r.scenario.Spec.Steps[number].Name, Action: actions[number].name, StartedAt: metav1.NowMicro(),
			})
		}
		// The last step's end is stored before this one has any effect. In a row of payments, the next one's record does that.
		if steps := r.scenario.Spec.Steps; number == 0 || steps[number].Pay == nil || steps[number-1].Pay == nil {
			if err := r.save(ctx); err != nil {
				return err
			}
		}
		// A node that has just come back would act on an old chain.
		if err := r.spread(ctx, 0, 0); err != nil {
			return err
		}
		if err := actions[number].do(ctx, r); err != nil {
			return err
		}
		r.result().CompletedAt = new(metav1.NowMicro())
	}
	return nil
}

func (r *run) canStart() error {
	if r.scenario.Status.NetworkUID != "" {
		return nil
	}
	// Bad input need not wait for the nodes.
	if _, err := compile(r.scenario.Spec.Steps, 0, r.network.Spec.Nodes); err != nil {
		return err
	}
	return r.linked()
}

// result is the status of the current step.
func (r *run) result() *bitcoinv1.StepStatus {
	return &r.scenario.Status.Steps[len(r.scenario.Status.Steps)-1]
}

// mark is that of the current step's blocks.
func (r *run) mark() regtest.Mark {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %d", r.scenario.UID, len(r.scenario.Status.Steps)))
	return regtest.Mark(digest[:])
}

// await calls check on the latest network until it returns anything but an outcome.Wait, and shows a wait that lasts.
func (r *run) await(ctx context.Context, check func() error) error {
	for began := time.Now(); ctx.Err() == nil; pause(ctx, began) {
		err := r.refresh(ctx)
		if err == nil {
			err = check()
		}
		if problem, ok := errors.AsType[*outcome.Problem](err); !ok || problem.Stalled {
			return err
		}
		if time.Since(began) > time.Second {
			if err := r.show(ctx, err); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// pause takes a tenth of the time waited so far, so that a short wait ends promptly and a long one costs little.
func pause(ctx context.Context, began time.Time) {
	await.Pause(ctx, min(max(time.Since(began)/10, 5*time.Millisecond), time.Second))
}
