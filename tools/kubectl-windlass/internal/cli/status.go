package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
	"windlass.dev/tools/kubectl-windlass/internal/status"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

const (
	// redrawPause gathers a burst of changes into one picture.
	redrawPause = 200 * time.Millisecond
	clearScreen = "\x1b[H\x1b[2J"
)

func (a *app) statusCommand() *cobra.Command {
	var watch bool
	command := &cobra.Command{
		Use:   "status [KIND | NAME | KIND/NAME]",
		Short: "Show replication trees, peer graphs and the state of every other resource",
		Long:  "Show replication trees, peer graphs and the state of every other resource.\nThe exit code is 1 unless all that was asked for is Ready.",
		Example: `  kubectl windlass status -A
  kubectl windlass status pg/shop --watch
  kubectl windlass status btcnet my-network -o dot | dot -Tsvg > network.svg`,
		ValidArgsFunction: a.completeReference(kinds.Windlass),
		RunE: a.run(func(ctx context.Context, c *cluster.Cluster, args []string) error {
			reference, err := kinds.Parse(args, kinds.Windlass)
			if err != nil {
				return err
			}
			view, err := a.look(ctx, c, reference)
			if err != nil {
				return err
			}
			if watch {
				return view.watch(ctx)
			}
			return view.show()
		}),
	}
	command.Flags().BoolVarP(&watch, "watch", "w", false, "Show it again whenever it changes")
	a.addAllNamespaces(command)
	a.addOutput(command, terminal.DOT)
	return command
}

// view is what status was asked for, and what depends on that.
type view struct {
	*app
	cluster        *cluster.Cluster
	style          status.Style
	asked, related cluster.Answers
}

func (a *app) look(ctx context.Context, c *cluster.Cluster, reference kinds.Reference) (v *view, err error) {
	var dependents []cluster.Query
	if reference.Name != "" || len(reference.Kinds) == 1 {
		for _, kind := range reference.Kinds {
			for _, dependent := range kind.Dependents() {
				dependents = append(dependents, cluster.Query{Kind: dependent})
			}
		}
	}
	v = &view{app: a, cluster: c, style: status.Style{Namespaces: a.allNamespaces, Brief: reference.Name == "", Colour: printers.AllowsColorOutput(a.Out)}}
	if v.asked, v.related, err = c.Find(ctx, reference, dependents...); err != nil {
		return nil, err
	}
	var hidden []kinds.Kind
	for _, failure := range slices.Concat(v.asked, v.related).Failures() {
		if exit.Of(failure.Err) != exit.Forbidden {
			a.note("warning: %s are left out: %v", failure.Kind.Plural, failure.Err)
		} else if !slices.Contains(hidden, failure.Kind) {
			hidden = append(hidden, failure.Kind)
		}
	}
	if len(hidden) > 0 {
		a.note("warning: you may not list %s %s", kinds.Names(hidden), c.Where())
	}
	if len(v.asked.Objects()) == 0 {
		a.note("No resources found %s.", c.Where())
	}
	return v, nil
}

func (v *view) render() (text string, ready bool, err error) {
	summary := status.Summarize(v.asked.Objects(), v.related.Objects())
	summary.Ready = summary.Ready && len(v.asked.Objects()) > 0
	// What a user may not see is not their concern, but a kind that cannot be listed is in trouble.
	for _, failure := range v.asked.Failures() {
		summary.Ready = summary.Ready && exit.Of(failure.Err) == exit.Forbidden
	}
	switch v.format {
	case terminal.Text:
		text = summary.Text(v.style)
	case terminal.DOT:
		text = summary.DOT()
	default:
		text, err = v.format.Encode(summary)
	}
	return text, summary.Ready, err
}

func (v *view) show() error {
	text, ready, err := v.render()
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(v.Out, text); err != nil || ready {
		return err
	}
	if len(v.asked.Objects()) == 0 && len(v.asked.Failures()) == 0 {
		return exit.NotFound
	}
	return exit.Failed
}

// watch ends with an interrupt, which is no failure.
func (v *view) watch(interrupt context.Context) error {
	var mu sync.Mutex
	changed := make(chan struct{}, 1)
	group, ctx := errgroup.WithContext(interrupt)
	for _, answers := range []cluster.Answers{v.asked, v.related} {
		for i, answer := range answers {
			if answer.Err != nil {
				continue
			}
			group.Go(func() error {
				return v.cluster.Follow(ctx, answer.Query, func(objects []client.Object) (bool, error) {
					mu.Lock()
					defer mu.Unlock()
					answers[i].Objects = objects
					select {
					case changed <- struct{}{}:
					default:
					}
					return false, nil
				})
			})
		}
	}
	group.Go(func() error {
		for shown := ""; ; {
			mu.Lock()
			text, _, err := v.render()
			mu.Unlock()
			if err == nil && text != shown {
				_, err = fmt.Fprint(v.Out, v.separator(shown == "")+text)
			}
			if err != nil {
				return err
			}
			shown = text
			select {
			case <-changed:
				time.Sleep(redrawPause)
			case <-ctx.Done():
				return nil
			}
		}
	})
	if err := group.Wait(); interrupt.Err() == nil {
		return err
	}
	return nil
}

// separator goes before each picture of a watch.
func (v *view) separator(first bool) string {
	switch {
	case v.format == terminal.Text && printers.IsTerminal(v.Out):
		return clearScreen
	case v.format == terminal.Text && !first:
		return "--- " + status.Moment(time.Now()) + "\n"
	case v.format == terminal.YAML && !first:
		return "---\n"
	}
	return ""
}
