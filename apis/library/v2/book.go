package v2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Book is an entry in a library's catalogue.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Title",type=string,JSONPath=`.spec.title`
// +kubebuilder:printcolumn:name="Author",type=string,JSONPath=`.spec.authors[0]`
// +kubebuilder:printcolumn:name="Copies",type=integer,JSONPath=`.spec.copies`
// +kubebuilder:printcolumn:name="Available",type=integer,JSONPath=`.status.available`
// +kubebuilder:printcolumn:name="Waiting",type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name="ISBN",type=string,JSONPath=`.status.isbn`,priority=1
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
	Status BookStatus `json:"status,omitzero"`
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

	// authors are who wrote the book, from 1 to 64. The first is the author of v1.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	// +kubebuilder:validation:items:XValidation:rule="self.trim() != ''",message="an author cannot be blank; say who wrote the book"
	Authors []string `json:"authors"`

	// isbn has 10 or 13 digits, with any hyphens or spaces. Quote it, or YAML may take it for a number.
	// +optional
	ISBN ISBN `json:"isbn,omitempty"`

	// copies is how many the library owns, up to 1,000. Lowering it recalls no loan.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Copies *int32 `json:"copies,omitempty"`
}

// These are the schema's.
const DefaultCopies, MaxCopies, MaxAuthors = 1, 1000, 64

// BookStatus is what the operator last saw.
type BookStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, which is true once the operator has catalogued the book, unless another Book in the
	// namespace had its ISBN first.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// isbn is the book's ISBN as 13 digits.
	// +optional
	ISBN string `json:"isbn,omitempty"`

	// available is the number of copies that are not lent.
	// +optional
	Available *int32 `json:"available,omitempty"`

	// waiting is the number of Loans that wait for a copy.
	// +optional
	Waiting *int32 `json:"waiting,omitempty"`

	// lentTo are the Loans that hold a copy. A Loan becomes Active only by being listed here.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	LentTo []Holder `json:"lentTo,omitempty"`
}

// Holder is a Loan that holds a copy.
type Holder struct {
	// name is the Loan's name.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// uid tells it from a later Loan of that name.
	UID types.UID `json:"uid"`
}
