package cli

import (
	"context"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"

	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

type versions struct {
	Plugin     string      `json:"plugin"`
	Components []component `json:"components,omitempty"`
}

type component struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Image   string `json:"image"`
}

func addSystemNamespace(command *cobra.Command) *string {
	return command.Flags().String("system-namespace", "windlass-system", "The namespace of Windlass's operators")
}

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Show the versions of the plugin and of the installed components", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions}
	clientOnly, system := command.Flags().Bool("client", false, "Do not ask the cluster"), addSystemNamespace(command)
	a.addOutput(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		found := versions{Plugin: a.version}
		if !*clientOnly {
			err = a.run(func(ctx context.Context, c *cluster.Cluster, _ []string) error {
				answer := c.In(*system).Ask(ctx, cluster.Components)
				for _, object := range answer.Objects {
					image := object.(*appsv1.Deployment).Spec.Template.Spec.Containers[0].Image
					found.Components = append(found.Components, component{object.GetName(), object.GetLabels()["app.kubernetes.io/version"], image})
				}
				return answer.Err
			})(command, args)
		}
		var table terminal.Table
		table.Add(cluster.Manager, found.Plugin)
		for _, c := range found.Components {
			table.Add(c.Name, c.Version, c.Image)
		}
		if err := a.print(found, table.String()); err != nil {
			return err
		}
		return err
	}
	return command
}
