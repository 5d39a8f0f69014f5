package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

// The keys of the Secret that spec.secret names.
const (
	SecretUserKey     = "BC_RPC_USER"
	SecretPasswordKey = "BC_RPC_PASSWORD"
)

// BitcoinNetwork is a private Bitcoin network of btcd or Bitcoin Core nodes on regtest. Its chain starts with 200
// blocks that pay a faucet key. Clients find its address and credentials in the Secret <name>-rpc.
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
// +kubebuilder:validation:XValidation:rule="!has(self.partitions) || self.partitions.all(group, group.max() < self.nodes)",message="a group names a node that does not exist; nodes are numbered from 0",fieldPath=".partitions"
// +kubebuilder:validation:XValidation:rule="!has(self.partitions) || self.partitions.map(group, size(group)).sum() == self.nodes && self.partitions.map(group, group.sum()).sum() == self.nodes * (self.nodes - 1) / 2",message="the groups must list every node exactly once; to scale, change or remove them too",fieldPath=".partitions"
// +kubebuilder:validation:XValidation:rule="!has(self.topology) || !has(self.topology.links) || self.topology.links.all(link, link.max() < self.nodes)",message="a link names a node that does not exist; nodes are numbered from 0",fieldPath=".topology.links"
// +kubebuilder:validation:XValidation:rule="!has(self.topology) || self.topology.type.lowerAscii() != 'mesh' || self.nodes <= 50",message="a Mesh may have at most 50 nodes; use Random with a high degree",fieldPath=".topology.type"
// +kubebuilder:validation:XValidation:rule="!has(self.nodeGroups) || self.nodeGroups.all(group, group.nodes.max() < self.nodes)",message="a group names a node that does not exist; nodes are numbered from 0",fieldPath=".nodeGroups"
// +kubebuilder:validation:XValidation:rule="!has(self.mining) || self.mining.node < self.nodes",message="this node does not exist; nodes are numbered from 0",fieldPath=".mining.node"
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

	// Topology says which nodes are linked. A change rewires the running nodes.
	// +kubebuilder:default={}
	// +optional
	Topology Topology `json:"topology,omitzero"`

	// Partitions cuts the network into groups with no link between them, as in [[0, 1], [2, 3]]. The groups
	// list every node once, and each stays connected inside. Remove the field to heal the network.
	// +optional
	Partitions Groups `json:"partitions,omitempty"`

	// Mining mines a block at an interval. Without it, blocks are mined only on request.
	// +optional
	Mining *Mining `json:"mining,omitempty"`

	NodeSettings `json:",inline"`

	// NodeGroups gives some nodes other settings. Of two groups that set a field for one node, the later counts.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	NodeGroups []NodeGroup `json:"nodeGroups,omitempty"`

	// Storage says where the nodes keep the chain. It cannot be changed.
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="storage cannot be changed; create another network"
	// +optional
	Storage Storage `json:"storage,omitzero"`
}

// Ordinal is a node's number, from 0.
// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=199
type Ordinal int32

// NodeSet is some nodes, by ordinal.
// +listType=set
// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=200
type NodeSet []Ordinal

// Groups divides a network's nodes.
// +listType=atomic
// +kubebuilder:validation:MinItems=2
// +kubebuilder:validation:MaxItems=200
type Groups []NodeSet

// Mining is timed mining.
type Mining struct {
	// Interval is the time between blocks, at least 200ms.
	// +kubebuilder:validation:XValidation:rule="self.matches('[dD]') || duration(self.lowerAscii().replace(' ', '')) >= duration('200ms')",message="the interval must be at least 200ms, or the blocks' timestamps would outrun the clock"
	Interval values.Duration `json:"interval"`

	// Node is the node that mines. In a partition, only its group gets the blocks.
	// +kubebuilder:default=0
	// +optional
	Node Ordinal `json:"node"`

	// Address gets the rewards. Default: the faucet.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Address string `json:"address,omitempty"`
}

// Implementation is btcd or core, in any letter case.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['btcd', 'core']",message="use btcd or core"
type Implementation string

// The implementations.
const (
	Btcd Implementation = "btcd"
	Core Implementation = "core"
)

// NodeSettings says what a node runs. A change replaces the node's pod.
type NodeSettings struct {
	// Implementation is btcd, the default, or core for Bitcoin Core.
	// +optional
	Implementation Implementation `json:"implementation,omitempty"`

	// Image has btcd or bitcoind on its PATH. To set it you must be allowed to create pods.
	// Default: the operator's own btcd, or the operator's --core-image.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`

	// Args are more arguments for btcd or bitcoind, one to an item. To set them you must be allowed to create pods.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +optional
	Args []string `json:"args,omitempty"`

	// Resources are those of the node's container. Default: requests of 10m CPU and 64Mi of memory.
	// +optional
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// NodeGroup gives some nodes other settings. If it changes the implementation, it inherits no image and no args.
type NodeGroup struct {
	// Nodes are the group's members, by ordinal.
	Nodes NodeSet `json:"nodes"`

	NodeSettings `json:",inline"`
}

// Storage says where the nodes keep the chain.
// +kubebuilder:validation:XValidation:rule="!(has(self.ephemeral) && self.ephemeral && (has(self.size) || has(self.storageClassName)))",message="an ephemeral network has no volumes; remove size and storageClassName"
type Storage struct {
	// Ephemeral keeps each node's chain in its pod, with no volume. The chain is lost if all pods go at once.
	// +optional
	Ephemeral bool `json:"ephemeral,omitempty"`

	// Size is that of each node's volume, at least 64Mi. Default: 1Gi.
	// +kubebuilder:validation:XValidation:rule="!quantity(string(self)).isLessThan(quantity('64Mi'))",message="a node needs at least 64Mi; give a unit, as in 2Gi"
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// StorageClassName is the class of the volumes. Default: the cluster's default class.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// BitcoinNetworkList is a list of networks.
// +kubebuilder:object:root=true
type BitcoinNetworkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []BitcoinNetwork `json:"items"`
}
