package browse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/selector"
)

// maxBranches is how many branches of a forked network Get searches.
const maxBranches = 4

// Kind gets and lists blocks or transactions. Its errors are those of the Kubernetes API.
type Kind[T any] struct {
	// Resource is the kind's plural name.
	Resource string
	keys     selector.Keys
	// read returns what the view's budget allows, and moves its place past that.
	read func(context.Context, *view) ([]T, error)
}

// List returns a page, and the token of the next if there is one.
func (k Kind[T]) List(ctx context.Context, source *Source, namespace string, options *internalversion.ListOptions) (items []T, next string, err error) {
	wanted, unmet, err := k.keys.Parse(orEverything(options))
	if err != nil {
		return nil, "", apierrors.NewBadRequest(err.Error())
	} else if unmet != "" {
		warn(ctx, "%s have no label %q; they have %s", k.Resource, unmet, strings.Join(k.keys.Labels, ", "))
		return nil, "", nil
	}
	digest := sha256.Sum256(fmt.Append(nil, k.Resource, "/", namespace, "/", wanted))
	at, err := parseToken(options.Continue, fmt.Sprintf("%x", digest[:6]))
	if err != nil {
		return nil, "", err
	}
	networks, err := source.networks(ctx, namespace, wanted)
	if err != nil {
		return nil, "", err
	}
	alone := len(networks) == 1
	networks = slices.DeleteFunc(networks, func(network *bitcoinv1.BitcoinNetwork) bool { return keyOf(network) < at.Network })
	if at.Place != nil && (len(networks) == 0 || keyOf(networks[0]) != at.Network) {
		return nil, "", apierrors.NewResourceExpired("a BitcoinNetwork was deleted since the page before; list again from the start")
	}

	left := newBudget(options.Limit)
	for _, network := range networks {
		if at.Network = keyOf(network); left.spent() {
			return items, continued(ctx, at, options), nil
		}
		found, reached, err := k.readNetwork(ctx, source, network, wanted, at.Place, &left)
		if err != nil && (alone || at.Place != nil) {
			return nil, "", err
		} else if err != nil {
			warn(ctx, "left out: %v", err) // One broken network must not hide the others.
		}
		if items, at.Place = append(items, found...), reached; reached != nil {
			return items, continued(ctx, at, options), nil
		}
		left.checkTime()
	}
	return items, "", nil
}

func orEverything(options *internalversion.ListOptions) (labels.Selector, fields.Selector) {
	byLabel, byField := options.LabelSelector, options.FieldSelector
	if byLabel == nil {
		byLabel = labels.Everything()
	}
	if byField == nil {
		byField = fields.Everything()
	}
	return byLabel, byField
}

func continued(ctx context.Context, next token, options *internalversion.ListOptions) string {
	if options.Limit <= 0 && options.Continue == "" {
		warn(ctx, "this list is too long for one answer: the rest follows its continue token")
	}
	return next.String()
}

// Get returns the one object that a name stands for.
func (k Kind[T]) Get(ctx context.Context, source *Source, namespace, name string) (*T, error) {
	notFound := apierrors.NewNotFound(explorerv1.GroupVersion.WithResource(k.Resource).GroupResource(), name)
	wanted, err := k.keys.ForName(name)
	if err != nil {
		notFound.ErrStatus.Message += ": " + err.Error()
		return nil, notFound
	}
	networks, err := source.networks(ctx, namespace, wanted)
	if err != nil {
		return nil, err
	}
	var found []T
	var holders []string
	var unread error
	for _, network := range networks {
		items, err := k.search(ctx, source, network, wanted)
		if unread = cmp.Or(unread, err); len(items) > 0 {
			found, holders = append(found, items...), append(holders, network.Name)
		}
	}
	_, byID := wanted.Exact(k.keys.ID)
	switch {
	case len(holders) > 1:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%q is in the networks %s; name one, as in %q",
			name, strings.Join(holders, ", "), explorerv1.Name(holders[0], name)))
	case len(found) > 0 && (byID || unread == nil): // A network that was not read may have the height too.
		return &found[0], nil
	case unread != nil:
		return nil, unread
	}
	return nil, notFound
}

// search goes on to the other branches of a fork, so that a name from any node's list can be got.
func (k Kind[T]) search(ctx context.Context, source *Source, network *bitcoinv1.BitcoinNetwork, wanted selector.Selector) ([]T, error) {
	items, _, err := k.readNetwork(ctx, source, network, wanted, nil, new(newBudget(1)))
	tips := network.Status.Tips
	for branch := 1; branch < min(len(tips), maxBranches) && len(items) == 0 && err == nil; branch++ {
		var ordinals []string
		for _, node := range network.Status.Nodes {
			if node.BestBlockHash == tips[branch].Hash {
				ordinals = append(ordinals, decimal(node.Ordinal))
			}
		}
		var onBranch selector.Selector
		if onBranch, err = wanted.With(explorerv1.NodeKey, selection.In, ordinals...); err == nil {
			items, _, err = k.readNetwork(ctx, source, network, onBranch, nil, new(newBudget(1)))
		}
	}
	return items, err
}
