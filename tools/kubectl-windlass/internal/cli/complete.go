package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

// completionTimeout keeps a dead cluster from hanging the shell.
const completionTimeout = 3 * time.Second

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	utilruntime.Must(command.RegisterFlagCompletionFunc(name, complete))
}

// completion offers those of the candidates that start with what is typed. A shell has no use for errors.
func (a *app) completion(candidates func(ctx context.Context, c *cluster.Cluster, args []string, typed string) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		c, err := a.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		return slices.DeleteFunc(candidates(ctx, c, args, typed), func(candidate string) bool { return !strings.HasPrefix(candidate, typed) }),
			cobra.ShellCompDirectiveNoFileComp
	}
}

func objectNames(ctx context.Context, c *cluster.Cluster, kind schema.GroupVersionKind, prefix string) (names []string) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind)
	_ = c.List(ctx, &list, client.InNamespace(c.Namespace))
	for _, item := range list.Items {
		names = append(names, prefix+item.Name)
	}
	return names
}

// completeNames completes a flag that names an object.
func (a *app) completeNames(kind schema.GroupVersionKind) cobra.CompletionFunc {
	return a.completion(func(ctx context.Context, c *cluster.Cluster, _ []string, _ string) []string {
		return objectNames(ctx, c, kind, "")
	})
}

// completeFirst completes a first argument that names an object of the kind.
func (a *app) completeFirst(kind kinds.Kind) cobra.CompletionFunc {
	return a.completion(func(ctx context.Context, c *cluster.Cluster, args []string, typed string) []string {
		if len(args) == 0 && !strings.Contains(typed, "/") {
			return objectNames(ctx, c, kind.GroupVersionKind, "")
		}
		return references(ctx, c, args, typed, []kinds.Kind{kind})
	})
}

// completeReference completes KIND, KIND NAME and KIND/NAME.
func (a *app) completeReference(among []kinds.Kind) cobra.CompletionFunc {
	return a.completion(func(ctx context.Context, c *cluster.Cluster, args []string, typed string) []string {
		return references(ctx, c, args, typed, among)
	})
}

func references(ctx context.Context, c *cluster.Cluster, args []string, typed string, among []kinds.Kind) (candidates []string) {
	word, _, slash := strings.Cut(typed, "/")
	prefix := word + "/"
	switch {
	case len(args) == 1:
		word, prefix = args[0], ""
	case len(args) > 1:
		return nil
	case !slash:
		for _, kind := range among {
			if candidates = append(candidates, kind.Singular()); kind.Short != "" && typed != "" {
				candidates = append(candidates, kind.Short)
			}
		}
		return candidates
	}
	if kind, found := kinds.Named(word, among); found {
		return objectNames(ctx, c, kind.GroupVersionKind, prefix)
	}
	return nil
}

// completeInstance completes an instance of the server that the arguments name.
func (a *app) completeInstance() cobra.CompletionFunc {
	return a.completion(func(ctx context.Context, c *cluster.Cluster, args []string, _ string) []string {
		var pg databasev1.Postgresql
		if name, _, err := (arity{}).split(args, kinds.Postgresql); err != nil || c.Read(ctx, name, &pg) != nil {
			return nil
		}
		return instanceNames(&pg)
	})
}

func (a *app) completeKubeFlags(root *cobra.Command) {
	completeFlag(root, "namespace", a.completeNames(corev1.SchemeGroupVersion.WithKind("Namespace")))
	completeFlag(root, "context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := a.kube.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	})
}
