package apiserver

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"

	"windlass.dev/operators/bitcoin-network/explorer/internal/browse"
)

type pointerTo[T any] interface {
	*T
	runtime.Object
}

// storage is one resource, whose objects are T and whose lists are L. Its verbs follow from its methods. Without delete
// and watch, namespace deletion, the garbage collector and quotas pass it over; without a category, so does `kubectl get all`.
type storage[T, L any, PT pointerTo[T], PL pointerTo[L]] struct {
	source    *browse.Source
	kind      browse.Kind[T]
	shortName string
	// parts returns those of a list.
	parts   func(*L) (*metav1.ListMeta, *[]T)
	columns []column[T]
}

func (*storage[T, L, PT, PL]) New() runtime.Object     { return PT(new(T)) }
func (*storage[T, L, PT, PL]) NewList() runtime.Object { return PL(new(L)) }
func (*storage[T, L, PT, PL]) NamespaceScoped() bool   { return true }
func (*storage[T, L, PT, PL]) Destroy()                {}

func (s *storage[T, L, PT, PL]) GetSingularName() string {
	return strings.TrimSuffix(s.kind.Resource, "s")
}
func (s *storage[T, L, PT, PL]) ShortNames() []string { return []string{s.shortName} }

func (s *storage[T, L, PT, PL]) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	object, err := s.kind.Get(ctx, s.source, request.NamespaceValue(ctx), name)
	return PT(object), err
}

func (s *storage[T, L, PT, PL]) List(ctx context.Context, options *internalversion.ListOptions) (_ runtime.Object, err error) {
	list := new(L)
	metadata, items := s.parts(list)
	*items, metadata.Continue, err = s.kind.List(ctx, s.source, request.NamespaceValue(ctx), options)
	return PL(list), err
}

func (s *storage[T, L, PT, PL]) ConvertToTable(_ context.Context, object, _ runtime.Object) (*metav1.Table, error) {
	table := &metav1.Table{Rows: []metav1.TableRow{}}
	for _, column := range s.columns {
		table.ColumnDefinitions = append(table.ColumnDefinitions, column.TableColumnDefinition)
	}
	addRow := func(item *T) {
		row := metav1.TableRow{Object: runtime.RawExtension{Object: PT(item)}}
		for _, column := range s.columns {
			row.Cells = append(row.Cells, column.cell(item))
		}
		table.Rows = append(table.Rows, row)
	}
	switch object := object.(type) {
	case PT:
		addRow(object)
	case PL:
		metadata, items := s.parts(object)
		table.ListMeta = *metadata
		for i := range *items {
			addRow(&(*items)[i])
		}
	default:
		return nil, fmt.Errorf("%T has no table", object)
	}
	return table, nil
}
