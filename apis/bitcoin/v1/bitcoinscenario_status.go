package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The conditions that end a scenario.
const (
	Complete = "Complete"
	Failed   = "Failed"
)

// ReasonInvalidStep is the reason of a scenario that cannot run on its network.
const ReasonInvalidStep = "InvalidStep"

// End returns the condition that has ended the scenario, or nil.
func (s *BitcoinScenario) End() *metav1.Condition {
	for i, condition := range s.Status.Conditions {
		if condition.Status == metav1.ConditionTrue && (condition.Type == Complete || condition.Type == Failed) {
			return &s.Status.Conditions[i]
		}
	}
	return nil
}

// MaxListed is the most hashes that one list in a step's result holds. A longer list keeps its end.
const MaxListed = 100

// BitcoinScenarioStatus is how far a scenario has come. The operator goes on from it after a restart.
type BitcoinScenarioStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Complete, whose message says what the scenario is doing, and Failed if it has.
	// Ready, Reconciling and Stalled say the same for tools that read those.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Progress is the number of steps that are done, of all, as in 2/6.
	// +optional
	Progress string `json:"progress,omitempty"`

	// NetworkUID identifies the network that the scenario started on.
	// +optional
	NetworkUID types.UID `json:"networkUID,omitempty"`

	// Partition is the partition that this scenario holds on the network.
	// +optional
	Partition Groups `json:"partition,omitempty"`

	// Steps has an entry for each step that has started, in order.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Steps []StepStatus `json:"steps,omitempty"`
}

// StepStatus is the result of one step.
type StepStatus struct {
	// Name is the step's name, if it has one.
	// +optional
	Name StepName `json:"name,omitempty"`

	// Action is mine, pay, partition, heal, reorg, load, wait or expect.
	Action string `json:"action"`

	// StartedAt is when the step started.
	StartedAt metav1.MicroTime `json:"startedAt"`

	// CompletedAt is when the step was done. It is absent until then.
	// +optional
	CompletedAt *metav1.MicroTime `json:"completedAt,omitempty"`

	// Blocks are the hashes of the blocks that the step mined, oldest first; of more than 100, the last.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Blocks []string `json:"blocks,omitempty"`

	// Height is the height of the last of those blocks.
	// +optional
	Height int32 `json:"height,omitempty"`

	// Replaced are the hashes of the blocks that a reorg took off the best chain, oldest first.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Replaced []string `json:"replaced,omitempty"`

	// TxID is the payment of a pay step, the funding of a load, or the double spend of a reorg.
	// +optional
	TxID string `json:"txid,omitempty"`

	// Fee is that transaction's fee, in BTC.
	// +optional
	Fee string `json:"fee,omitempty"`

	// Transaction is that transaction, signed and in hex, until the step has mined it or the scenario ends.
	// It is stored before it is sent, so that the step pays once, and its coins are no other scenario's.
	// +optional
	Transaction string `json:"transaction,omitempty"`

	// Sent is the number of transactions that a load has sent.
	// +optional
	Sent int32 `json:"sent,omitempty"`

	// TxIDs are those of a load; of more than 100, the last.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=100
	// +optional
	TxIDs []string `json:"txids,omitempty"`
}
