package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

// BitcoinScenario is a script for a BitcoinNetwork. Its steps run in order, each exactly once, and status holds
// their results. It ends with the condition Complete or Failed.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=btcscenario,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Network",type=string,JSONPath=`.spec.network`
// +kubebuilder:printcolumn:name="Steps",type=string,JSONPath=`.status.progress`
// +kubebuilder:printcolumn:name="Complete",type=string,JSONPath=`.status.conditions[?(@.type=="Complete")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Complete")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Complete")].message`,priority=1
type BitcoinScenario struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the script. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a scenario runs once and cannot be changed; create another"
	Spec BitcoinScenarioSpec `json:"spec"`
	// Status is how far the script has come, and the result of each step.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status BitcoinScenarioStatus `json:"status,omitzero"`
}

// BitcoinScenarioSpec is a script.
type BitcoinScenarioSpec struct {
	// Network names a BitcoinNetwork in this namespace. The scenario starts once that is Linked.
	// +kubebuilder:validation:MaxLength=55
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]*$`
	Network string `json:"network"`

	// Steps are the actions, at most 64.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Steps []Step `json:"steps"`
}

// Step is one action.
// +kubebuilder:validation:XValidation:rule="[has(self.mine), has(self.pay), has(self.partition), has(self.heal), has(self.reorg), has(self.load), has(self.wait), has(self.expect)].exists_one(set, set)",message="give a step exactly one of mine, pay, partition, heal, reorg, load, wait and expect; write one without settings as heal: {}"
type Step struct {
	// Name lets later steps refer to this one.
	// +optional
	Name StepName `json:"name,omitempty"`
	// Mine mines blocks.
	// +optional
	Mine *MineStep `json:"mine,omitempty"`
	// Pay pays an address from the faucet.
	// +optional
	Pay *PayStep `json:"pay,omitempty"`
	// Partition cuts the network, until a heal step or the scenario's deletion.
	// +optional
	Partition *PartitionStep `json:"partition,omitempty"`
	// Heal lifts this scenario's partition, and those that finished scenarios have left. It leaves the one in
	// the network's spec.
	// +optional
	Heal *HealStep `json:"heal,omitempty"`
	// Reorg replaces the last blocks with a branch that is one longer.
	// +optional
	Reorg *ReorgStep `json:"reorg,omitempty"`
	// Load sends many payments at a rate. It first mines one block, to confirm their funding.
	// +optional
	Load *LoadStep `json:"load,omitempty"`
	// Wait lets time pass.
	// +optional
	Wait *WaitStep `json:"wait,omitempty"`
	// Expect waits until the nodes are in a state, and fails the scenario if they are not in time.
	// +optional
	Expect *ExpectStep `json:"expect,omitempty"`
}

// StepName is the name of a step.
// +kubebuilder:validation:MaxLength=63
type StepName string

// MineStep mines blocks with the transactions in a node's mempool.
type MineStep struct {
	// Node is the node that gets the blocks first.
	// +kubebuilder:default=0
	// +optional
	Node Ordinal `json:"node"`

	// Blocks is how many to mine.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	Blocks int32 `json:"blocks,omitempty"`

	// Address gets the rewards and fees. Default: the faucet.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Address string `json:"address,omitempty"`
}

// Sending is what pay and load have in common.
type Sending struct {
	// Node is the node that is sent to, and that mines the confirmations.
	// +kubebuilder:default=0
	// +optional
	Node Ordinal `json:"node"`

	// FeeRate is in satoshis for each virtual byte, from 1 to 5000, with up to three decimals. Default: 2.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	FeeRate Decimal `json:"feeRate,omitempty"`

	// Confirmations is the number of confirmations to mine. With none, the step ends in the mempools.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +kubebuilder:default=0
	// +optional
	Confirmations int32 `json:"confirmations"`
}

// PayStep pays an address from the faucet, in output 0 of one transaction.
type PayStep struct {
	// Address is a regtest address of any standard type.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=200
	Address string `json:"address"`

	// Amount is in BTC, with up to eight decimals, as in "1.5". "1500 sat" works too.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Amount Decimal `json:"amount"`

	Sending `json:",inline"`
}

// LoadStep sends many payments from the faucet, each in its own transaction.
type LoadStep struct {
	// Transactions is how many to send.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	Transactions int32 `json:"transactions"`

	// Rate is the number of transactions a second. Default: as fast as the node takes them.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Rate int32 `json:"rate,omitempty"`

	// Address is paid by each of them. Default: the faucet.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Address string `json:"address,omitempty"`

	// Amount is what each pays, as in pay. Default: 0.0001.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Amount Decimal `json:"amount,omitempty"`

	Sending `json:",inline"`
}

// PartitionStep cuts the network. It takes the place of this scenario's earlier partition.
type PartitionStep struct {
	// Groups list every node once, as in [[0, 1], [2, 3]].
	Groups Groups `json:"groups"`
}

// HealStep has no settings.
type HealStep struct{}

// ReorgStep replaces blocks. Their transactions are in the new blocks too, unless the step says otherwise.
// +kubebuilder:validation:XValidation:rule="!has(self.drop) || !has(self.doubleSpend) || self.drop != self.doubleSpend",message="a payment is either dropped or double-spent"
type ReorgStep struct {
	// Node is the node that gets the new branch first.
	// +kubebuilder:default=0
	// +optional
	Node Ordinal `json:"node"`

	// Depth is the number of blocks that are replaced.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Depth int32 `json:"depth"`

	// Drop names an earlier pay step whose payment the new branch leaves out. Nodes take it back into their
	// mempools, so a later block confirms it again.
	// +optional
	Drop StepName `json:"drop,omitempty"`

	// DoubleSpend names an earlier pay step whose coins the new branch pays back to the faucet, which undoes
	// the payment for good.
	// +optional
	DoubleSpend StepName `json:"doubleSpend,omitempty"`
}

// WaitStep lets time pass.
type WaitStep struct {
	// Duration is how long.
	Duration values.Duration `json:"duration"`
}

// ExpectStep is a state that the nodes must reach. All its parts must hold at once.
// +kubebuilder:validation:XValidation:rule="has(self.converged) || has(self.height) || has(self.minHeight) || has(self.confirmations)",message="expect needs converged, height, minHeight or confirmations"
// +kubebuilder:validation:XValidation:rule="!has(self.payment) || has(self.confirmations)",message="payment needs confirmations"
type ExpectStep struct {
	// Converged is the state of the network's condition of that name.
	// +optional
	Converged *bool `json:"converged,omitempty"`

	// Height is the exact height of the best block.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Height *int32 `json:"height,omitempty"`

	// MinHeight is the least height of the best block.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinHeight *int32 `json:"minHeight,omitempty"`

	// Confirmations is the least number that the payment has. 0 means that it is in no block of the best chain.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Confirmations *int32 `json:"confirmations,omitempty"`

	// Payment names the earlier pay step that confirmations is about. Default: the last one.
	// +optional
	Payment StepName `json:"payment,omitempty"`

	// Node is the one node whose height and confirmations count. Default: every node.
	// +optional
	Node *Ordinal `json:"node,omitempty"`

	// Timeout is how long the state is waited for.
	// +kubebuilder:default="1m"
	// +optional
	Timeout values.Duration `json:"timeout,omitempty"`
}

// BitcoinScenarioList is a list of scenarios.
// +kubebuilder:object:root=true
type BitcoinScenarioList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BitcoinScenario `json:"items"`
}
