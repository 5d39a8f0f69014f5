package v1

import (
	"encoding/json"
	"slices"
	"strings"
)

// Is compares without regard to letter case.
func (t TopologyType) Is(other TopologyType) bool { return strings.EqualFold(string(t), string(other)) }

// Decimal is a number, quoted or not. It keeps its digits, so that nothing is rounded.
type Decimal string

// UnmarshalJSON takes any value, since no schema can admit just strings and numbers. What is no number is
// reported by the scenario that holds it; an error here would keep the operator from listing all the others.
func (d *Decimal) UnmarshalJSON(value []byte) error {
	if json.Unmarshal(value, (*string)(d)) != nil {
		*d = Decimal(value)
	}
	return nil
}

// SettingsOf returns what one node runs. Implementation is always set, and in lower case.
func (s *BitcoinNetworkSpec) SettingsOf(ordinal int) NodeSettings {
	settings := NodeSettings{Implementation: Btcd}
	settings.override(s.NodeSettings)
	for _, group := range s.NodeGroups {
		if slices.Contains(group.Nodes, Ordinal(ordinal)) {
			settings.override(group.NodeSettings)
		}
	}
	return settings
}

func (s *NodeSettings) override(with NodeSettings) {
	if other := Implementation(strings.ToLower(string(with.Implementation))); other != "" && other != s.Implementation {
		*s = NodeSettings{Implementation: other, Resources: s.Resources}
	}
	if with.Image != "" {
		s.Image = with.Image
	}
	if with.Args != nil {
		s.Args = with.Args
	}
	if with.Resources != nil {
		s.Resources = with.Resources
	}
}
