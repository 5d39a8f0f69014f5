package validate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/labels"
)

var namePath = field.NewPath("metadata", "name")

// children are the objects of one kind that an operator would create for a resource.
type children struct {
	kind  childKind
	names []string
}

// namesAreFree reports each child whose name another object has taken. An object with owner's labels is no
// other: it is a kept volume, or a child of an earlier resource of the same name, and the operator adopts it.
func namesAreFree(ctx context.Context, cluster client.Reader, owner client.Object, kind labels.Kind, wanted []children) field.ErrorList {
	ours := k8slabels.SelectorFromValidatedSet(kind.For(owner.GetName()))
	problems := make([]field.ErrorList, len(wanted))
	var lookups sync.WaitGroup
	for i, group := range wanted {
		lookups.Go(func() {
			existing, err := group.kind.find(ctx, cluster, owner.GetNamespace(), group.names)
			if err != nil {
				problems[i] = field.ErrorList{field.InternalError(namePath, fmt.Errorf("looking for a %s in the way: %w", group.kind.name, err))}
				return
			}
			problems[i] = collisions(owner, ours, group.kind, existing)
		})
	}
	lookups.Wait()
	return slices.Concat(problems...)
}

func collisions(owner client.Object, ours k8slabels.Selector, kind childKind, existing []metav1.PartialObjectMetadata) field.ErrorList {
	var problems field.ErrorList
	for _, object := range existing {
		if !ours.Matches(k8slabels.Set(object.Labels)) {
			problems = append(problems, field.Invalid(namePath, owner.GetName(), fmt.Sprintf(
				"it needs the name of %s %s, which already exists; choose another name, or delete that %[1]s", kind.name, object.Name)))
		}
	}
	return problems
}
