package v1

import "encoding/json"

// ParameterValue is a setting's value as in postgresql.conf, without the quotes: a string, a number or a boolean.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XPreserveUnknownFields
type ParameterValue string

// UnmarshalJSON takes any other value than a string as it is written. No schema can limit a field to those three types,
// and an error here would keep every Postgresql from being listed.
func (v *ParameterValue) UnmarshalJSON(encoded []byte) error {
	if json.Unmarshal(encoded, (*string)(v)) != nil {
		*v = ParameterValue(encoded)
	}
	return nil
}

// AccessRule is a line of pg_hba.conf.
type AccessRule struct {
	// method is scram-sha-256 to ask for a password, or reject.
	// +optional
	// +kubebuilder:default=scram-sha-256
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.trim().lowerAscii() in ['scram-sha-256', 'reject']",message="give scram-sha-256 or reject; trust, and other methods that need no password of the role, are refused"
	Method string `json:"method,omitempty"`

	// databases are those that the rule is for. Default: all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Databases []RuleName `json:"databases,omitempty"`

	// roles are those that the rule is for. Default: all.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Roles []RuleName `json:"roles,omitempty"`

	// address is an address or a range, such as 10.0.0.0/8. Default: all.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="isIP(self.trim()) || isCIDR(self.trim())",message="give an address or a range, such as 10.0.0.0/8"
	Address string `json:"address,omitempty"`

	// withoutTLS makes a password rule cover connections without TLS too. A reject rule always does.
	// +optional
	WithoutTLS bool `json:"withoutTLS,omitempty"`
}

// RuleName is the exact name of a role or a database.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="self != 'all'",message="leave the list out to mean all"
type RuleName string
