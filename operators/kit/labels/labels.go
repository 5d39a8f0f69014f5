// Package labels names the labels that every Windlass child object carries.
package labels

const (
	// Name holds the owner's kind.
	Name = "app.kubernetes.io/name"
	// Instance holds the owner's name.
	Instance = "app.kubernetes.io/instance"
	// ManagedBy holds the operator's name. An operator caches only children that carry its own.
	ManagedBy = "app.kubernetes.io/managed-by"
)

// Kind is one kind of owner, as it appears in its children's labels.
type Kind struct {
	Name     string
	Operator string
}

// Selector matches the children of one owner.
func (k Kind) Selector(instance string) map[string]string {
	return map[string]string{Name: k.Name, Instance: instance}
}

// For returns the labels of a child of one owner.
func (k Kind) For(instance string) map[string]string {
	return map[string]string{Name: k.Name, Instance: instance, ManagedBy: k.Operator}
}
