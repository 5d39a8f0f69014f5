package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

// arity is how many arguments follow the object.
type arity struct{ least, most int }

const unlimited = 1 << 20

// split takes NAME, KIND/NAME or KIND NAME off the arguments.
func (n arity) split(args []string, kind kinds.Kind) (name string, rest []string, err error) {
	if len(args) == 0 {
		return "", nil, fmt.Errorf("give the name of a %s", kind.Kind)
	}
	words := 1
	if _, isKind := kinds.Named(args[0], []kinds.Kind{kind}); isKind && len(args) >= 2+n.least && strings.IndexFunc(strings.TrimSpace(args[1]), unicode.IsLetter) == 0 {
		words = 2
	}
	reference, err := kinds.ParseObject(args[:words], []kinds.Kind{kind})
	switch rest = args[words:]; {
	case err != nil:
		return "", nil, err
	case len(rest) < n.least:
		return "", nil, fmt.Errorf("an argument is missing after %q", args[len(args)-1])
	case len(rest) > n.most:
		return "", nil, fmt.Errorf("the argument %q is one too many", rest[n.most])
	}
	return reference.Name, rest, nil
}

// onObject makes a command act on the object that its first argument names.
func onObject[O any, T interface {
	*O
	client.Object
}](a *app, command *cobra.Command, more arity, body func(ctx context.Context, c *cluster.Cluster, object T, args []string) error) *cobra.Command {
	object := T(new(O))
	kind := kinds.Of(object)
	var name string
	var rest []string
	command.Args = func(_ *cobra.Command, args []string) (err error) {
		name, rest, err = more.split(args, kind)
		return err
	}
	command.ValidArgsFunction = a.completeFirst(kind)
	command.RunE = a.run(func(ctx context.Context, c *cluster.Cluster, _ []string) error {
		if err := c.Read(ctx, name, object); err != nil {
			return err
		}
		return body(ctx, c, object, rest)
	})
	return command
}

// beforeDash returns the command's own arguments, and those after "--".
func beforeDash(command *cobra.Command, args []string) (own, passed []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// refuseBlankFlags catches a shell variable that is unset. Left out, --time would restore everything.
func refuseBlankFlags(command *cobra.Command) (err error) {
	command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			err = exit.Usage.Errorf("--%s is empty; give a value, or leave it out", flag.Name)
		}
	})
	return err
}

func parseCount(text, what string) (int32, error) {
	count, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || count < 1 {
		return 0, exit.Usage.Errorf("%s must be a whole number from 1, not %q", what, text)
	}
	return int32(count), nil
}

// findInstance takes an instance's number, its pod's name, or pod/NAME.
func findInstance(pg *databasev1.Postgresql, text string) (databasev1.InstanceStatus, error) {
	name := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "pod/")
	if number, err := strconv.Atoi(name); err == nil {
		name = pg.Names().Instance(number)
	}
	names := instanceNames(pg)
	if index := slices.Index(names, name); index >= 0 {
		return pg.Status.Instances[index], nil
	}
	return databasev1.InstanceStatus{}, exit.NotFound.Errorf("Postgresql %s has no instance %q; it has [%s]", pg.Name, text, strings.Join(names, ", "))
}

func instanceNames(pg *databasev1.Postgresql) (names []string) {
	for _, instance := range pg.Status.Instances {
		names = append(names, instance.Name)
	}
	return names
}
