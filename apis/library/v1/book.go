package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v2 "windlass.dev/apis/library/v2"
)

// V2Annotation carries, on a Book read as v1, what only v2 has fields for.
const V2Annotation = "library.windlass.dev/v2-fields"

// Book is an entry in a library's catalogue.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Title",type=string,JSONPath=`.spec.title`
// +kubebuilder:printcolumn:name="Author",type=string,JSONPath=`.spec.author`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Book struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which book this is.
	// +required
	Spec BookSpec `json:"spec"`

	// status is what the operator last saw. Until it has seen the Book, observedGeneration is -1.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status v2.BookStatus `json:"status,omitzero"`
}

// BookList is a list of Book objects.
// +kubebuilder:object:root=true
type BookList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Book `json:"items"`
}

// BookSpec says which book this is.
type BookSpec struct {
	// title is the book's title, up to 1,024 characters. It cannot be blank.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.trim() != ''",message="a title cannot be blank; give the book's title"
	Title string `json:"title"`

	// author is who wrote the book, or the first of those who did, up to 1,024 characters. It cannot be blank.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.trim() != ''",message="an author cannot be blank; say who wrote the book"
	Author string `json:"author"`
}
