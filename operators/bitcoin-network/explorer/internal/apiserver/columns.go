package apiserver

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// column is one of the table that kubectl prints.
type column[T any] struct {
	metav1.TableColumnDefinition
	cell func(*T) any
}

func text[T any](name string, value func(*T) string) column[T] {
	return column[T]{metav1.TableColumnDefinition{Name: name, Type: "string"}, func(item *T) any { return cmp.Or(value(item), "<none>") }}
}

func number[T any](name string, value func(*T) int32) column[T] {
	return column[T]{metav1.TableColumnDefinition{Name: name, Type: "integer"}, func(item *T) any { return int64(value(item)) }}
}

// asName lets kubectl put the kind in front, when it prints several.
func (c column[T]) asName() column[T] {
	c.Format = "name"
	return c
}

// wide shows the column only with -o wide.
func (c column[T]) wide() column[T] {
	c.Priority = 1
	return c
}
