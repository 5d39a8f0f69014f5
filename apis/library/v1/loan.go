package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"windlass.dev/apis/values"
)

// Loan asks for a copy of a Book. Loans get copies in the order of their creation, and deleting one returns its copy.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=windlass
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Book",type=string,JSONPath=`.spec.book`
// +kubebuilder:printcolumn:name="Borrower",type=string,JSONPath=`.spec.borrower`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Due",type=string,JSONPath=`.status.dueAt`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type Loan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says who wants which book.
	// +required
	Spec LoanSpec `json:"spec"`

	// status says whether they have it.
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status LoanStatus `json:"status,omitzero"`
}

// LoanList is a list of Loan objects.
// +kubebuilder:object:root=true
type LoanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Loan `json:"items"`
}

// LoanSpec says who wants which book.
type LoanSpec struct {
	// book names a Book in this namespace. It cannot be changed.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9][-.a-z0-9]*$')",message="give the Book's metadata.name, not its title"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a loan is for one book; create another Loan"
	Book string `json:"book"`

	// borrower is who borrows it, up to 256 characters.
	// +required
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="self.trim() != ''",message="a borrower cannot be blank; say who borrows the book"
	Borrower string `json:"borrower"`

	// period is how long the copy may be kept, from when it is lent. Lengthen it to renew the loan.
	// +optional
	// +kubebuilder:default="14d"
	Period values.Duration `json:"period,omitempty"`
}

// LoanPhase is the state of a Loan.
// +kubebuilder:validation:Enum=Waiting;Active;Overdue
type LoanPhase string

// The phases.
const (
	Waiting LoanPhase = "Waiting"
	Active  LoanPhase = "Active"
	Overdue LoanPhase = "Overdue"
)

// LoanStatus says whether the borrower has the book.
type LoanStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions hold Ready, which is true while the loan is Active.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// phase is Waiting, Active or Overdue.
	// +optional
	Phase LoanPhase `json:"phase,omitempty"`

	// ticket orders the Loans that were created in one second. It is the resource version at which this one was first seen.
	// +optional
	Ticket string `json:"ticket,omitempty"`

	// lentAt is when the borrower got the copy.
	// +optional
	LentAt *metav1.MicroTime `json:"lentAt,omitempty"`

	// dueAt is when the loan falls overdue.
	// +optional
	DueAt *metav1.MicroTime `json:"dueAt,omitempty"`
}
