package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"windlass.dev/tools/kubectl-windlass/internal/exit"
)

// Reference is what a user asked for: objects of some kinds, and of one name unless that is empty.
type Reference struct {
	Kinds []Kind
	Name  string
}

// Singular is the kind's name in lower case.
func (k Kind) Singular() string { return strings.ToLower(k.Kind) }

// Named finds a kind by any name that kubectl takes for it.
func Named(text string, among []Kind) (Kind, bool) {
	name, group, _ := strings.Cut(normal(text), ".")
	for _, kind := range among {
		if name != "" && slices.Contains([]string{kind.Singular(), kind.Plural, kind.Short}, name) &&
			slices.Contains([]string{"", kind.Group, kind.Version + "." + kind.Group}, group) {
			return kind, true
		}
	}
	return Kind{}, false
}

// Parse reads no argument, KIND, NAME, KIND/NAME or KIND NAME. A word that names a kind is that kind.
func Parse(args []string, among []Kind) (Reference, error) {
	if len(args) == 0 {
		return Reference{Kinds: among}, nil
	}
	if kind, found := Named(args[0], among); found && len(args) == 1 {
		return Reference{Kinds: []Kind{kind}}, nil
	}
	return ParseObject(args, among)
}

// ParseObject reads NAME, KIND/NAME or KIND NAME.
func ParseObject(args []string, among []Kind) (Reference, error) {
	words := strings.Split(strings.Join(args, "/"), "/")
	if len(words) > 2 {
		return Reference{}, exit.Usage.Errorf("%q is more than one object; give NAME or KIND/NAME", strings.Join(args, " "))
	}
	reference := Reference{Kinds: among, Name: normal(words[len(words)-1])}
	if len(words) == 2 {
		kind, found := Named(words[0], among)
		if !found {
			return Reference{}, exit.Usage.Errorf("%q is not a kind that this command takes; give %s", words[0], Names(among))
		}
		reference.Kinds = []Kind{kind}
	}
	if len(validation.IsDNS1123Subdomain(reference.Name)) > 0 {
		return Reference{}, exit.Usage.Errorf("%q is not an object's name", reference.Name)
	}
	return reference, nil
}

// Names lists kinds for a message.
func Names(of []Kind) string {
	var names []string
	for _, kind := range of {
		names = append(names, kind.Kind)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return strings.Join(names, "")
}

func normal(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
