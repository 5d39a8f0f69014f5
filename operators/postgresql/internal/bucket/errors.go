package bucket

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/smithy-go"
	"gocloud.dev/gcerrors"
)

// Explain reduces an SDK's error to its cause. The rest differs from one try to the next, and a URL can hold a token.
func Explain(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(refusal.ErrorCode()+": "+refusal.ErrorMessage(), ": ")
	}
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return fmt.Sprintf("%s (HTTP %d)", refusal.ErrorCode, refusal.StatusCode)
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return "looking up " + failure.Name + ": " + strings.TrimSpace(failure.Err[strings.LastIndex(failure.Err, ":")+1:])
	}
	if failure, ok := errors.AsType[net.Error](err); errors.Is(err, context.DeadlineExceeded) || ok && failure.Timeout() {
		return "the store does not answer"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Err.Error()
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err.Error()
	}
	return err.Error()
}

// NotFound reports whether the store has said that there is no such thing. For Azure, gocloud.dev says so of a failed
// DNS look-up too.
func NotFound(err error) bool {
	_, unresolved := errors.AsType[*net.DNSError](err)
	return gcerrors.Code(err) == gcerrors.NotFound && !unresolved
}

// Refused reports whether asking again is of no use.
func Refused(err error) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return NotFound(err) || gcerrors.Code(err) == gcerrors.PermissionDenied ||
		ok && (refusal.ErrorCode() == "InvalidAccessKeyId" || refusal.ErrorCode() == "SignatureDoesNotMatch")
}
