// Package exit maps errors to the program's exit codes.
package exit

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Code is an exit code. As an error, it ends the program with no message.
type Code int

// The codes follow sysexits.h and timeout(1), which keeps them apart from psql's 2 and 3.
const (
	OK          Code = 0
	Failed      Code = 1
	Usage       Code = 64
	NotFound    Code = 66
	Unreachable Code = 69
	Forbidden   Code = 77
	Timeout     Code = 124
	Interrupted Code = 130
)

func (c Code) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

type coded struct {
	error
	code Code
}

// Errorf returns an error that ends the program with the code.
func (c Code) Errorf(format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), c}
}

// Of returns the code that an error ends the program with.
func Of(err error) Code {
	if known, ok := errors.AsType[coded](err); ok {
		return known.code
	}
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	_, request := errors.AsType[*url.Error](err)
	_, connection := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return OK
	case errors.Is(err, context.Canceled):
		return Interrupted
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case apierrors.IsNotFound(err):
		return NotFound
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
		return Forbidden
	case apierrors.IsInvalid(err):
		return Usage
	case request, connection:
		return Unreachable
	}
	return Failed
}
