package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A network's own conditions.
const (
	Linked    = "Linked"
	Converged = "Converged"
)

// BitcoinNetworkStatus is what the nodes answered over RPC.
type BitcoinNetworkStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready, Linked and Converged, and Reconciling or Stalled while the network is not ready.
	// Linked means that every node answers and has exactly the wanted links. Converged means that every node has
	// the same best block, and there is no partition. Ready means Linked, and that nodes which can reach each
	// other have agreed on a best block since the last change.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Height is the height of the longest chain that a node holds. It is absent while no node answers.
	// +optional
	Height int32 `json:"height,omitempty"`

	// BestBlockHash is the tip of the longest chain. Of two chains of one height, the one on more nodes counts.
	// +optional
	BestBlockHash string `json:"bestBlockHash,omitempty"`

	// Tips are the nodes' best blocks, the best first, each with the nodes that hold it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=200
	// +optional
	Tips []Tip `json:"tips,omitempty"`

	// Partitions are the groups that the spec and the scenarios together cut the network into.
	// +optional
	Partitions Groups `json:"partitions,omitempty"`

	// FaucetAddress is the address that mining pays. Its key is in the Secret <name>-btc-faucet.
	// +optional
	FaucetAddress string `json:"faucetAddress,omitempty"`

	// Replicas is the number of node pods that exist.
	// +optional
	Replicas int32 `json:"replicas"`

	// ReadyNodes is the number of nodes that answer RPC calls.
	// +optional
	ReadyNodes int32 `json:"readyNodes"`

	// Selector is the label selector of the node pods.
	// +optional
	Selector string `json:"selector,omitempty"`

	// Nodes has an entry for each wanted node, in order.
	// +listType=map
	// +listMapKey=ordinal
	// +kubebuilder:validation:MaxItems=200
	// +optional
	Nodes []NodeStatus `json:"nodes,omitempty"`
}

// Tip is the best block of one node or more.
type Tip struct {
	// Hash is the block's hash.
	Hash string `json:"hash"`
	// Height is the block's height.
	Height int32 `json:"height"`
	// Nodes are those whose best block it is.
	Nodes NodeSet `json:"nodes"`
}

// NodeStatus is what one node answered.
type NodeStatus struct {
	// Ordinal is the node's number, from 0.
	Ordinal int32 `json:"ordinal"`

	// Ready is true while the node answers RPC calls.
	Ready bool `json:"ready"`

	// Implementation is what the node's pod runs.
	// +optional
	Implementation Implementation `json:"implementation,omitempty"`

	// IP is the address of the node's pod.
	// +optional
	IP string `json:"ip,omitempty"`

	// NodeName is the name of the node's pod.
	NodeName string `json:"nodeName"`

	// DNSName is the node's stable name in the cluster. It serves RPC on port 18443 and peers on 18444.
	DNSName string `json:"dnsName"`

	// Height is the height of the node's best block. It is absent while the node does not answer.
	// +optional
	Height int32 `json:"height,omitempty"`

	// BestBlockHash is the hash of the node's best block. It is absent while the node does not answer.
	// +optional
	BestBlockHash string `json:"bestBlockHash,omitempty"`

	// Peers is the number of the node's peer connections, those from outside the network included.
	// +optional
	Peers int32 `json:"peers"`

	// LinkedTo are the network's own nodes that this one has a connection to.
	// +optional
	LinkedTo NodeSet `json:"linkedTo,omitempty"`

	// Message says why the node is not ready.
	// +optional
	Message string `json:"message,omitempty"`
}
