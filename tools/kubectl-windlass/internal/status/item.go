// Package status sums objects up, for people as text or a graph, and for scripts as data.
package status

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

// Pending is the reason of an object whose status is not of its latest spec.
const Pending = "Pending"

// Item is the state of one object. It leaves the spec out, which can hold a password.
type Item struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Ready     bool   `json:"ready"`
	// Stalled means that it will not become ready without the user's help.
	Stalled bool   `json:"stalled"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Status is the object's own, of its kind's type.
	Status any `json:"status"`
	// Dependents name this server or network in their specs.
	Dependents []*Item `json:"dependents,omitempty"`

	object client.Object
	// parent is the server or network that the object names, as in id.
	parent string
	// facts is what a line says of a ready object, in place of Message.
	facts string
}

// Of sums up an object of a Windlass kind.
func Of(object client.Object) *Item {
	item := &Item{Kind: kinds.Of(object).Kind, Namespace: object.GetNamespace(), Name: object.GetName(), object: object}
	conditions := item.read()
	switch ready := meta.FindStatusCondition(conditions, "Ready"); {
	case object.GetDeletionTimestamp() != nil:
		item.Reason, item.Message = "Deleting", "it is being deleted"
		if ready != nil && ready.Status != metav1.ConditionTrue {
			item.Message += ": " + ready.Message
		}
	case ready == nil || ready.ObservedGeneration != object.GetGeneration():
		item.Reason, item.Message = Pending, "its operator has not seen the latest spec yet"
	default:
		item.Ready, item.Stalled = ready.Status == metav1.ConditionTrue, meta.IsStatusConditionTrue(conditions, "Stalled")
		item.Reason, item.Message = ready.Reason, ready.Message
	}
	return item
}

// read takes what differs from kind to kind.
func (i *Item) read() []metav1.Condition {
	ofServer := func(reference databasev1.ServerReference) {
		i.parent = id(i.Namespace, kinds.Postgresql.Kind, string(reference.Postgresql))
	}
	switch o := i.object.(type) {
	case *databasev1.Postgresql:
		i.Status, i.facts = o.Status, serverFacts(o)
		return o.Status.Conditions
	case *databasev1.Backup:
		ofServer(o.Spec.ServerReference)
		i.Status, i.facts = o.Status, BackupFacts(o)
		return o.Status.Conditions
	case *databasev1.RestoreDrill:
		ofServer(o.Spec.ServerReference)
		i.Status = o.Status
		return o.Status.Conditions
	case *databasev1.Pooler:
		ofServer(o.Spec.ServerReference)
		i.Status, i.facts = o.Status, fmt.Sprintf("%s, %s mode, %s", o.Spec.Service, o.Spec.Mode, Count(o.Status.HealthyInstances, "pod"))
		return o.Status.Conditions
	case *databasev1.Database:
		ofServer(o.Spec.ServerReference)
		i.Status = o.Status
		return o.Status.Conditions
	case *databasev1.DatabaseRole:
		ofServer(o.Spec.ServerReference)
		i.Status = o.Status
		return o.Status.Conditions
	case *databasev1.Migration:
		ofServer(o.Spec.ServerReference)
		i.Status = o.Status
		return o.Status.Conditions
	case *bitcoinv1.BitcoinNetwork:
		i.Status, i.facts = o.Status, fmt.Sprintf("%s, %s topology, height %d", Count(o.Status.ReadyNodes, "node"), o.Spec.Topology.Type, o.Status.Height)
		return o.Status.Conditions
	case *bitcoinv1.BitcoinScenario:
		i.Status, i.parent = o.Status, id(i.Namespace, kinds.BitcoinNetwork.Kind, o.Spec.Network)
		if o.Status.Partition != nil {
			i.facts = "holds the partition " + Groups(o.Status.Partition)
		}
		return o.Status.Conditions
	case *libraryv2.Book:
		i.Status = o.Status
		return o.Status.Conditions
	case *libraryv1.Loan:
		i.Status = o.Status
		return o.Status.Conditions
	case *libraryv1.Greeting:
		i.Status = o.Status
		return o.Status.Conditions
	case *chaosv1.Monkey:
		i.Status = o.Status
		return o.Status.Conditions
	}
	return nil
}

func id(namespace, kind, name string) string { return namespace + "/" + kind + "/" + name }

func (i *Item) id() string { return id(i.Namespace, i.Kind, i.Name) }

// Summary is the state of what was asked for.
type Summary struct {
	// Ready is true if each of the objects that were asked for is. Those that merely depend on one do not count.
	Ready bool    `json:"ready"`
	Items []*Item `json:"items"`
}

// Summarize puts each object under the server or network that it names, if that was asked for.
// Of the related objects, it keeps only those.
func Summarize(asked, related []client.Object) Summary {
	summary, byID := Summary{Ready: true, Items: []*Item{}}, map[string]*Item{}
	items := sorted(asked)
	for _, item := range items {
		byID[item.id()], summary.Ready = item, summary.Ready && item.Ready
	}
	for index, item := range append(items, sorted(related)...) {
		if index >= len(asked) && byID[item.id()] != nil {
			continue
		}
		if parent := byID[item.parent]; parent != nil {
			parent.Dependents = append(parent.Dependents, item)
		} else if index < len(asked) {
			summary.Items = append(summary.Items, item)
		}
	}
	return summary
}

func sorted(objects []client.Object) []*Item {
	items, rank := make([]*Item, len(objects)), map[string]int{}
	for i, object := range objects {
		items[i] = Of(object)
	}
	for i, kind := range kinds.Windlass {
		rank[kind.Kind] = i
	}
	slices.SortFunc(items, func(a, b *Item) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(rank[a.Kind], rank[b.Kind]), cmp.Compare(a.Name, b.Name))
	})
	return items
}
