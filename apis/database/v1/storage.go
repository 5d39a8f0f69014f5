package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// WithSize returns the storage with another size, and without a maxSize that is less.
func (s Storage) WithSize(size resource.Quantity) Storage {
	if s.Size = &size; s.MaxSize != nil && s.MaxSize.Cmp(size) < 0 {
		s.MaxSize = nil
	}
	return s
}

// ForCopyOf returns storage that holds the data of a server with these claims, which may have grown past its spec.
func (s Storage) ForCopyOf(claims ...*corev1.PersistentVolumeClaim) Storage {
	for _, claim := range claims {
		if size := claim.Spec.Resources.Requests.Storage(); s.Size == nil || size.Cmp(*s.Size) > 0 {
			s = s.WithSize(*size)
		}
	}
	return s
}
