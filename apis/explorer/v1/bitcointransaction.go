package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// State says where a transaction is.
// +enum
type State string

const (
	// Mempool means that it waits in the node's mempool.
	Mempool State = "mempool"
	// Confirmed means that it is in a block of the node's best chain.
	Confirmed State = "confirmed"
)

// BitcoinTransaction is a transaction of a node's mempool or best chain, read live from a BitcoinNetwork. Its name is
// <network>.<txid>. Lists start with the mempool. Select by the labels network, node, height, state and coinbase, or by
// those fields and txid, block and address, which is any address that the transaction pays.
// +kubebuilder:object:root=true
type BitcoinTransaction struct {
	metav1.TypeMeta `json:",inline"`
	// The transaction's name and labels. Its creationTimestamp is the time of its block, if it is in one.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Network is the name of the BitcoinNetwork.
	Network string `json:"network"`
	// Node is the ordinal of the node that was asked.
	Node int32 `json:"node"`

	// TxID is the transaction's id.
	TxID string `json:"txid"`
	// State says whether it is in a block.
	State State `json:"state"`
	// Block is the hash of its block.
	// +optional
	Block string `json:"block,omitempty"`
	// Height is the height of its block.
	// +optional
	Height *int32 `json:"height,omitempty"`
	// Confirmations counts its block and those after it, up to the tip at which the list began. It is 0 in the mempool.
	Confirmations int32 `json:"confirmations"`
	// Coinbase is true for the first transaction of a block, which pays the miner and has no inputs.
	Coinbase bool `json:"coinbase"`

	// Version is the transaction's version field.
	Version int32 `json:"version"`
	// LockTime is the height, or from 500,000,000 the Unix time, after which it may be mined.
	LockTime int64 `json:"lockTime"`
	// Size is in bytes, witnesses included.
	Size int32 `json:"size"`
	// VirtualSize is in virtual bytes, by which fee rates are counted.
	VirtualSize int32 `json:"virtualSize"`

	// Satoshis is the sum of the outputs, change included.
	Satoshis int64 `json:"satoshis"`
	// FeeSatoshis is what the inputs hold beyond the outputs. It is absent for a coinbase, and if the value of an input is.
	// +optional
	FeeSatoshis *int64 `json:"feeSatoshis,omitempty"`

	// Inputs are the outputs that it spends.
	// +listType=atomic
	// +optional
	Inputs []Input `json:"inputs,omitempty"`
	// Outputs are in order, and numbered from 0.
	// +listType=atomic
	Outputs []Output `json:"outputs"`
}

// Input is an output of an earlier transaction.
type Input struct {
	// TxID is the id of the earlier transaction.
	TxID string `json:"txid"`
	// Output is the number of the output in it.
	Output int64 `json:"output"`
	// Sequence is the input's sequence number.
	Sequence int64 `json:"sequence"`
	// Address is the address that the output paid, if it has one.
	// +optional
	Address string `json:"address,omitempty"`
	// Satoshis is the output's value. It is absent if the node has just dropped the earlier transaction.
	// +optional
	Satoshis *int64 `json:"satoshis,omitempty"`
}

// Output is a sum and the script that guards it.
type Output struct {
	// Address is the address that it pays, if its script has one.
	// +optional
	Address string `json:"address,omitempty"`
	// Satoshis is its value.
	Satoshis int64 `json:"satoshis"`
	// Type is the class of its script, such as witness_v0_keyhash or nulldata.
	Type string `json:"type"`
	// Script is its script, as hex.
	Script string `json:"script"`
}

// BitcoinTransactionList is a page of BitcoinTransactions.
// +kubebuilder:object:root=true
type BitcoinTransactionList struct {
	metav1.TypeMeta `json:",inline"`
	// Holds the token of the next page, if there is one.
	metav1.ListMeta `json:"metadata,omitempty"`
	// Items are ordered by namespace and network. Within one, the mempool comes first, by id, and then each block from
	// the highest down, in the block's own order.
	Items []BitcoinTransaction `json:"items"`
}
