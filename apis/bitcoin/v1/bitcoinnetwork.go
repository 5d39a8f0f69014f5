package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The keys of the Secret that spec.secret names.
const (
	SecretUserKey     = "BC_RPC_USER"
	SecretPasswordKey = "BC_RPC_PASSWORD"
)

// Converged is the condition that is true while every node answers with the same best block.
const Converged = "Converged"

// BitcoinNetwork is a private Bitcoin network of btcd nodes on regtest. Its chain starts with 200 blocks that
// pay a faucet key. Clients find its address and credentials in the Secret <name>-rpc.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=btcnet,categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.nodes,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.spec.nodes`
// +kubebuilder:printcolumn:name="Answering",type=integer,JSONPath=`.status.readyNodes`
// +kubebuilder:printcolumn:name="Height",type=integer,JSONPath=`.status.height`
// +kubebuilder:printcolumn:name="Converged",type=string,JSONPath=`.status.conditions[?(@.type=="Converged")].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Best block",type=string,JSONPath=`.status.bestBlockHash`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 55",message="the name may have at most 55 characters, because the nodes' DNS names derive from it"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z][-a-z0-9]*$')",message="the name must start with a letter and have no dots, because Service names derive from it"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.secret) || !(self.spec.secret in [self.metadata.name + '-rpc', self.metadata.name + '-btc-ca', self.metadata.name + '-btc-faucet'])",message="the operator writes a Secret of this name; give yours another",fieldPath=".spec.secret"
type BitcoinNetwork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the network that is wanted. An empty one gives three nodes and generated credentials.
	// +kubebuilder:default={}
	// +optional
	Spec BitcoinNetworkSpec `json:"spec,omitzero"`
	// Status is what the nodes answered over RPC.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status BitcoinNetworkStatus `json:"status,omitzero"`
}

// BitcoinNetworkSpec is the network that is wanted.
type BitcoinNetworkSpec struct {
	// Nodes is the number of nodes, from 1 to 200. kubectl scale sets it. Scaling down deletes the nodes with
	// the highest ordinals, and their volumes.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=200
	// +optional
	Nodes int32 `json:"nodes,omitempty"`

	// Secret names a Secret in this namespace that holds the RPC credentials under BC_RPC_USER and
	// BC_RPC_PASSWORD. You must be allowed to get it. A change in it takes effect without a restart.
	// Without this field, credentials are generated.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +optional
	Secret string `json:"secret,omitempty"`
}

// BitcoinNetworkStatus is what the nodes answered over RPC.
type BitcoinNetworkStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready and Converged, and Reconciling or Stalled while the network is not ready.
	// Converged means that every node answers with the same best block. Ready means that every node answers,
	// the wanted links exist, and the network has converged since its last change.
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

// NodeStatus is what one node answered.
type NodeStatus struct {
	// Ordinal is the node's number, from 0.
	Ordinal int32 `json:"ordinal"`

	// Ready is true while the node answers RPC calls.
	Ready bool `json:"ready"`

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

	// Message says why the node is not ready.
	// +optional
	Message string `json:"message,omitempty"`
}

// BitcoinNetworkList is a list of networks.
// +kubebuilder:object:root=true
type BitcoinNetworkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BitcoinNetwork `json:"items"`
}
