package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/chain"
	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/kit/outcome"
)

func finished(scenario *bitcoinv1.BitcoinScenario) bool { return scenario.End() != nil }

// done is the number of steps that are done.
func done(status *bitcoinv1.BitcoinScenarioStatus) int {
	if running := slices.IndexFunc(status.Steps, func(step bitcoinv1.StepStatus) bool { return step.CompletedAt == nil }); running >= 0 {
		return running
	}
	return len(status.Steps)
}

// save stores what the current step has done so far. It fails if anyone else has written the scenario, which keeps
// a run that is out of date from acting.
func (r *run) save(ctx context.Context) error {
	return r.show(ctx, outcome.Wait("Running", "running"))
}

// conclude stores how an attempt ended, and returns nil if that is the scenario's end.
func (r *run) conclude(ctx context.Context, ending error) error {
	if rejected, ok := errors.AsType[*chain.RejectedError](ending); ok {
		ending = outcome.Stall("BlockRejected", "%v", rejected)
	}
	if err := r.show(ctx, ending); err != nil || finished(r.scenario) {
		return err
	}
	return ending
}

// show stores the status, with conditions that say what a step's error does.
func (r *run) show(ctx context.Context, state error) error {
	status, generation := &r.scenario.Status, r.scenario.Generation
	status.ObservedGeneration, status.Progress = generation, fmt.Sprintf("%d/%d", done(status), len(r.scenario.Spec.Steps))
	_, _ = outcome.SetReady(&status.Conditions, generation, "Every step is done", r.inStep(state)) // The run does its own retries.
	condition := *meta.FindStatusCondition(status.Conditions, outcome.Ready)
	if condition.Type = bitcoinv1.Complete; state == nil {
		condition.Reason = "StepsDone"
	}
	meta.SetStatusCondition(&status.Conditions, condition)
	if meta.IsStatusConditionTrue(status.Conditions, outcome.Stalled) {
		condition.Type, condition.Status = bitcoinv1.Failed, metav1.ConditionTrue
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	if finished(r.scenario) {
		for i := range status.Steps {
			status.Steps[i].Transaction = ""
		}
	}
	if equality.Semantic.DeepEqual(r.stored.Status, r.scenario.Status) {
		return nil
	}
	// The answer would overwrite the scenario, whose parts the step holds.
	written := r.scenario.DeepCopy()
	if err := r.Status().Update(ctx, written); err != nil {
		return err
	}
	if finished(written) {
		outcome.Announce(r.events, written, r.stored.Status.Conditions, status.Conditions)
	}
	r.scenario.ResourceVersion = written.ResourceVersion
	r.stored = r.scenario.DeepCopy()
	return nil
}

// inStep names the current step in an error's message.
func (r *run) inStep(err error) error {
	status := &r.scenario.Status
	if err == nil || done(status) == len(status.Steps) {
		return err
	}
	problem, ok := errors.AsType[*outcome.Problem](err)
	if !ok {
		problem = &outcome.Problem{Reason: "Retrying", Message: err.Error()}
	}
	message := fmt.Sprintf("%s: %s", describe(len(status.Steps)-1, r.result().Action), problem.Message)
	return &outcome.Problem{Reason: problem.Reason, Message: message, Stalled: problem.Stalled}
}

func describe(number int, action string) string { return fmt.Sprintf("steps[%d].%s", number, action) }

// awaitCache returns once the cache has a write, so that what others read there includes it.
func (r *run) awaitCache(ctx context.Context, written *bitcoinv1.BitcoinScenario) error {
	for ; ctx.Err() == nil; await.Pause(ctx, time.Millisecond) {
		var cached bitcoinv1.BitcoinScenario
		if err := r.Get(ctx, client.ObjectKeyFromObject(written), &cached, client.UnsafeDisableDeepCopy); err != nil {
			return client.IgnoreNotFound(err)
		}
		if order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, written.ResourceVersion); err != nil || order >= 0 {
			return err
		}
	}
	return ctx.Err()
}

// listed returns the end of a list, as status holds it.
func listed[T any](items []T, text func(T) string) (texts []string) {
	for _, item := range items[max(len(items)-bitcoinv1.MaxListed, 0):] {
		texts = append(texts, text(item))
	}
	return texts
}

func hashOf(block *chain.Block) string { return block.Hash.String() }

// reread returns the scenario as the API server has it, however long that takes.
func (r *run) reread(ctx context.Context) *bitcoinv1.BitcoinScenario {
	for began := time.Now(); ctx.Err() == nil; pause(ctx, began) {
		var latest bitcoinv1.BitcoinScenario
		if err := r.uncached.Get(ctx, client.ObjectKeyFromObject(r.scenario), &latest); err == nil {
			return &latest
		}
	}
	return r.scenario
}
