// Package selector joins a request's label and field selectors into one, which can be asked about each key alone. So a
// network, a node or a height is ruled out before anything is read from it.
package selector

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	explorerv1 "windlass.dev/apis/explorer/v1"
)

// The fields that every kind has.
const NameKey, NamespaceKey = "metadata.name", "metadata.namespace"

// Keys are what one kind can be selected by. Each label is a field too.
type Keys struct {
	Labels, Fields []string
	// ID is the field that holds the hash in an object's name.
	ID string
}

// Selector holds requirements that must all be met. Their values are in normal spelling.
type Selector []requirement

type requirement struct {
	key      string
	operator selection.Operator
	values   []string
}

// Parse refuses a field that the kind lacks, and a value that no object could have. A label that the kind lacks is no
// error in Kubernetes: it is returned as unmet if it rules every object out.
func (k Keys) Parse(byLabel labels.Selector, byField fields.Selector) (s Selector, unmet string, err error) {
	labelled, _ := byLabel.Requirements()
	for _, r := range labelled {
		if key := strings.ToLower(r.Key()); slices.Contains(k.Labels, key) {
			if s, err = s.With(key, r.Operator(), r.ValuesUnsorted()...); err != nil {
				return nil, "", err
			}
		} else if !r.Matches(labels.Set{}) {
			unmet = r.Key()
		}
	}
	known := slices.Concat(k.Labels, k.Fields, []string{k.ID, NameKey, NamespaceKey})
	for _, r := range byField.Requirements() {
		key := strings.ToLower(strings.TrimSpace(r.Field))
		if !slices.Contains(known, key) {
			return nil, "", fmt.Errorf("there is no field %q to select by; use %s", r.Field, strings.Join(known, ", "))
		}
		if s, err = s.With(key, r.Operator, r.Value); err != nil {
			return nil, "", err
		}
	}
	if name, named := s.Exact(NameKey); named {
		network, id, _ := strings.Cut(name, ".")
		if s, err = s.With(k.ID, selection.Equals, id); err != nil {
			return nil, "", fmt.Errorf("%s must be <network>.<%s>: %w", NameKey, k.ID, err)
		}
		s, err = s.With(explorerv1.NetworkKey, selection.Equals, network)
	}
	return s, unmet, err
}

// ForName selects what a name stands for: an ID, or for a block also a height, after an optional "<network>.".
func (k Keys) ForName(name string) (s Selector, err error) {
	if network, rest, dotted := strings.Cut(name, "."); dotted {
		if s, err = s.With(explorerv1.NetworkKey, selection.Equals, network); err != nil {
			return nil, err
		}
		name = rest
	}
	forms := k.ID
	if k.ID == explorerv1.HashKey {
		forms = "hash, height or " + explorerv1.Tip
	}
	if byID, err := s.With(k.ID, selection.Equals, name); err == nil {
		return byID, nil
	}
	if byHeight, err := s.With(explorerv1.HeightKey, selection.Equals, name); err == nil && k.ID == explorerv1.HashKey {
		return byHeight, nil
	}
	return nil, fmt.Errorf("a name is <network>.<%s>, and a hash has 64 hex digits", forms)
}

// With returns the selector with one more requirement.
func (s Selector) With(key string, operator selection.Operator, values ...string) (Selector, error) {
	added := requirement{key: key, operator: operator}
	for _, value := range values {
		normal, err := normalise(key, strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		added.values = append(added.values, normal)
	}
	return append(slices.Clip(s), added), nil
}

// Admits reports whether an object could match that has these values for a key. It has none if it lacks the key.
func (s Selector) Admits(key string, values ...string) bool {
	for _, r := range s {
		if r.key == key && !r.admits(values) {
			return false
		}
	}
	return true
}

// Exact returns the value that a key must have, if there is just one.
func (s Selector) Exact(key string) (value string, exact bool) {
	for _, r := range s {
		if r.key == key && len(r.values) == 1 && slices.Contains([]selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}, r.operator) {
			return r.values[0], true
		}
	}
	return "", false
}

func (r requirement) admits(values []string) bool {
	listed := slices.ContainsFunc(values, func(value string) bool { return slices.Contains(r.values, value) })
	switch r.operator {
	case selection.NotEquals, selection.NotIn:
		return !listed
	case selection.Exists:
		return len(values) > 0
	case selection.DoesNotExist:
		return len(values) == 0
	case selection.GreaterThan, selection.LessThan:
		if len(values) == 0 {
			return false
		}
		have, err := strconv.Atoi(values[0])
		bound, _ := strconv.Atoi(r.values[0]) // The label parser takes only numbers here.
		return err == nil && have != bound && have > bound == (r.operator == selection.GreaterThan)
	}
	return listed
}
