package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

// choice is a flag that takes one of a few words, in any letter case.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func addChoice[T ~string](command *cobra.Command, value *T, name, shorthand, usage string, allowed ...T) {
	flag := choice[T]{value, allowed}
	command.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(flag.words(), ", "))
	completeFlag(command, name, cobra.FixedCompletions(flag.words(), cobra.ShellCompDirectiveNoFileComp))
}

func (c choice[T]) String() string { return string(*c.value) }

func (c choice[T]) Type() string { return "string" }

func (c choice[T]) Set(text string) error {
	for _, word := range c.allowed {
		if strings.EqualFold(string(word), strings.TrimSpace(text)) {
			*c.value = word
			return nil
		}
	}
	return fmt.Errorf("give one of %s", strings.Join(c.words(), ", "))
}

func (c choice[T]) words() (words []string) {
	for _, word := range c.allowed {
		words = append(words, string(word))
	}
	return words
}

func (a *app) addOutput(command *cobra.Command, more ...terminal.Format) {
	addChoice(command, &a.format, "output", "o", "Format", append([]terminal.Format{terminal.Text, terminal.JSON, terminal.YAML}, more...)...)
}

// print writes a command's result: the value for scripts, or the text for people.
func (a *app) print(value any, text string) (err error) {
	if a.format == terminal.Text {
		text = terminal.CleanLines(strings.TrimSuffix(text, "\n")) + "\n"
	} else if text, err = a.format.Encode(value); err != nil {
		return err
	}
	_, err = fmt.Fprint(a.Out, text)
	return err
}

// note tells the user something that is no part of the result.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.ErrOut, terminal.Clean(fmt.Sprintf(format, args...)))
}
