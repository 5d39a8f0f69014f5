package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// The default timeouts. What copies a database takes as long as its size demands.
const (
	usualTimeout = 5 * time.Minute
	noTimeout    = 0
)

// waiting holds the flags of a command that changes something and waits for the outcome.
type waiting struct {
	wait    bool
	timeout time.Duration
}

func (a *app) addWaiting(command *cobra.Command, timeout time.Duration) *waiting {
	w := &waiting{}
	command.Flags().BoolVar(&w.wait, "wait", true, "Wait for the outcome. With --wait=false, return once the request is stored.")
	command.Flags().DurationVar(&w.timeout, "timeout", timeout, "How long to wait, such as 90s; 0 sets no limit")
	command.PreRunE = func(*cobra.Command, []string) error {
		if w.timeout < 0 {
			return errors.New("--timeout cannot be negative")
		}
		return nil
	}
	a.addOutput(command)
	return w
}

// verdict is what an object's state means to a wait: the end, a failure, or something to tell the user.
type verdict struct {
	done  bool
	state string
	err   error
}

// await follows an object, with progress, until judge ends the wait. Giving up undoes nothing.
func await[T client.Object](ctx context.Context, a *app, c *cluster.Cluster, w *waiting, object T, judge func(T) verdict) (T, error) {
	ctx, cancel := watchtools.ContextWithOptionalTimeout(ctx, w.timeout)
	defer cancel()
	progress := terminal.StartProgress(a.ErrOut, "waiting for "+title(object))
	object, err := cluster.Await(ctx, c, object, func(object T) (bool, error) {
		v := judge(object)
		if !v.done && v.err == nil {
			progress.Set(v.state)
		}
		return v.done, v.err
	})
	switch state := progress.Stop(); {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil:
		return object, exit.Timeout.Errorf("timed out after %s (%s). The request stands; follow it with: %s", w.timeout, state, statusCommandFor(object))
	case errors.Is(err, context.Canceled):
		return object, exit.Interrupted.Errorf("interrupted. The request stands; follow it with: %s", statusCommandFor(object))
	}
	return object, err
}

// untilReady ends a wait once the object is Ready, or needs the user's help.
func untilReady[T client.Object](object T) verdict {
	item := status.Of(object)
	switch {
	case item.Stalled:
		return verdict{err: fmt.Errorf("%s: %s: %s", title(object), item.Reason, item.Message)}
	case item.Reason == status.Pending:
		return verdict{}
	}
	return verdict{done: item.Ready, state: item.Message}
}

// printState prints a command's result, which for scripts is the state of the object that it wrote.
func (a *app) printState(object client.Object, format string, args ...any) error {
	return a.print(status.Of(object), terminal.Clean(fmt.Sprintf(format, args...)))
}

func title(object client.Object) string { return kinds.Of(object).Kind + " " + object.GetName() }

func statusCommandFor(object client.Object) string {
	return fmt.Sprintf("kubectl windlass status %s/%s -n %s --watch", kinds.Of(object).Singular(), object.GetName(), object.GetNamespace())
}
