package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

const (
	// GreetingLabel and Operator are the app.kubernetes.io/name and managed-by labels of a Greeting's ConfigMap.
	GreetingLabel, Operator = "greeting", "library-operator"
	// MessageKey is where the ConfigMap holds the message.
	MessageKey = "message"
)

// Greeting is a message that is logged, sent as an Event and kept in the ConfigMap <name>-greeting.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.spec.message`
// +kubebuilder:printcolumn:name="ConfigMap",type=string,JSONPath=`.status.configMap`
// +kubebuilder:printcolumn:name="Greeted",type=integer,JSONPath=`.status.count`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name may have at most 63 characters, because it is a label of the ConfigMap"
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what to say, and how often.
	// +required
	Spec GreetingSpec `json:"spec"`

	// status says when it was last said.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status GreetingStatus `json:"status,omitzero"`
}

// ConfigMapName names the ConfigMap that holds the message.
func (g *Greeting) ConfigMapName() string { return g.Name + "-greeting" }

// GreetingList is a list of Greeting objects.
// +kubebuilder:object:root=true
type GreetingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Greeting `json:"items"`
}

// GreetingSpec is what to say, and how often.
type GreetingSpec struct {
	// message is the text, up to 16,384 characters. An Event holds its first 1,000 bytes.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=16384
	Message string `json:"message"`

	// interval, if set, repeats the message. It is at least 1s.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self.matches('[dD]') ? self.matches('[1-9]') : duration(self.lowerAscii().replace(' ', '')) >= duration('1s')",message="the interval must be at least 1s; remove it to greet once"
	Interval values.Duration `json:"interval,omitempty"`
}

// GreetingStatus says when the message was last said.
type GreetingStatus struct {
	// observedGeneration is the generation of the spec that was last said.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, which is true while the ConfigMap has the message.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// configMap names the ConfigMap, which has the message under the key message.
	// +optional
	ConfigMap string `json:"configMap,omitempty"`

	// count is how often the message was said on creation, on a change or on the timer.
	// +optional
	Count int64 `json:"count,omitempty"`

	// greetedAt is the last of those times.
	// +optional
	GreetedAt *metav1.MicroTime `json:"greetedAt,omitempty"`
}
