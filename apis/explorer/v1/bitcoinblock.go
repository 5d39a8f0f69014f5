package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BitcoinBlock is a block of a node's best chain, read live from a BitcoinNetwork. Its name is <network>.<hash>, and
// it also answers to <network>.<height> and <network>.tip. Lists start at the tip. Select by the labels network,
// node and height, or by those fields and hash.
// +kubebuilder:object:root=true
type BitcoinBlock struct {
	metav1.TypeMeta `json:",inline"`
	// The block's name and labels. Its creationTimestamp is the time in its header.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Network is the name of the BitcoinNetwork.
	Network string `json:"network"`
	// Node is the ordinal of the node that was asked.
	Node int32 `json:"node"`

	// Hash is the block's hash.
	Hash string `json:"hash"`
	// Height is the number of blocks before this one.
	Height int32 `json:"height"`
	// Confirmations counts this block and those after it, up to the tip at which the list began.
	Confirmations int32 `json:"confirmations"`
	// PreviousHash is the hash of the block before. Block 0 has none.
	// +optional
	PreviousHash string `json:"previousHash,omitempty"`

	// Version is the header's version field.
	Version int32 `json:"version"`
	// MerkleRoot is the root of the tree of transaction ids.
	MerkleRoot string `json:"merkleRoot"`
	// Bits is the proof of work's target in compact form, as hex.
	Bits string `json:"bits"`
	// Nonce is the header's nonce.
	Nonce int64 `json:"nonce"`

	// Transactions is the number of transactions, the coinbase included. To list them, select BitcoinTransactions
	// by block or height.
	Transactions int32 `json:"transactions"`
	// Size is in bytes, witnesses included.
	Size int32 `json:"size"`
	// Weight is in weight units, of which a block may have 4,000,000.
	Weight int32 `json:"weight"`

	// RewardSatoshis is what the coinbase pays: the subsidy and the fees.
	RewardSatoshis int64 `json:"rewardSatoshis"`
	// MinerAddress is the address of the coinbase's first output, if that has one.
	// +optional
	MinerAddress string `json:"minerAddress,omitempty"`
}

// BitcoinBlockList is a page of BitcoinBlocks.
// +kubebuilder:object:root=true
type BitcoinBlockList struct {
	metav1.TypeMeta `json:",inline"`
	// Holds the token of the next page, if there is one.
	metav1.ListMeta `json:"metadata,omitempty"`
	// Items are ordered by namespace, by network, and then from the highest block down.
	Items []BitcoinBlock `json:"items"`
}
