package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list

// storageClassExists reports a class that the cluster lacks. As in a volume claim, nil asks for
// the default class and "" for a volume that has none.
func storageClassExists(ctx context.Context, cluster client.Reader, path *field.Path, name *string) field.ErrorList {
	if name == nil || *name == "" {
		return nil
	}
	if cluster.Get(ctx, client.ObjectKey{Name: *name}, &storagev1.StorageClass{}, &client.GetOptions{Raw: fromWatchCache()}) == nil {
		return nil
	}
	var classes storagev1.StorageClassList
	if err := cluster.List(ctx, &classes); err != nil {
		return field.ErrorList{field.InternalError(path, fmt.Errorf("listing StorageClasses: %w", err))}
	}
	known := make([]string, len(classes.Items))
	for i, class := range classes.Items {
		known[i] = class.Name
	}
	if slices.Contains(known, *name) {
		return nil
	}
	fix := "create it"
	if len(known) > 0 {
		fix += ", or use one of: " + strings.Join(known, ", ")
	}
	return field.ErrorList{field.Invalid(path, *name, "no StorageClass has this name; "+fix)}
}
