package v1

// TopologyType is the shape of a network, in any letter case.
// +kubebuilder:validation:MaxLength=16
// +kubebuilder:validation:XValidation:rule="self.lowerAscii() in ['auto', 'mesh', 'ring', 'line', 'star', 'random', 'custom']",message="use Auto, Mesh, Ring, Line, Star, Random or Custom"
type TopologyType string

// The shapes.
const (
	Auto   TopologyType = "Auto"
	Mesh   TopologyType = "Mesh"
	Ring   TopologyType = "Ring"
	Line   TopologyType = "Line"
	Star   TopologyType = "Star"
	Random TopologyType = "Random"
	Custom TopologyType = "Custom"
)

// Topology says which nodes are linked.
// +kubebuilder:validation:XValidation:rule="!has(self.links) || self.type.lowerAscii() == 'custom'",message="links need type: Custom"
// +kubebuilder:validation:XValidation:rule="!has(self.degree) && !has(self.seed) || self.type.lowerAscii() == 'random'",message="degree and seed need type: Random"
type Topology struct {
	// Type is Auto, Mesh, Ring, Line, Star (around node 0), Random or Custom. Auto is a mesh up to four nodes,
	// and beyond that gives each node at most ten links.
	// +kubebuilder:default=Auto
	// +optional
	Type TopologyType `json:"type,omitempty"`

	// Degree is the number of links that each node has in a Random network, where the size allows. Default: 4.
	// +kubebuilder:validation:Minimum=2
	// +kubebuilder:validation:Maximum=32
	// +optional
	Degree int32 `json:"degree,omitempty"`

	// Seed chooses among the Random networks. The same seed, degree and size give the same links.
	// +optional
	Seed int64 `json:"seed,omitempty"`

	// Links are the pairs of nodes that a Custom network links, as in [[0, 1], [1, 2]]. No links means none.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	// +optional
	Links []Link `json:"links,omitempty"`
}

// Link is two nodes, in either order.
// +listType=atomic
// +kubebuilder:validation:MinItems=2
// +kubebuilder:validation:MaxItems=2
// +kubebuilder:validation:XValidation:rule="size(self) != 2 || self[0] != self[1]",message="a node cannot be linked to itself"
type Link []Ordinal
