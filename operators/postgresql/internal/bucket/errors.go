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

// Refused reports whether S3 has turned the credentials down, which gocloud.dev takes for an unknown error.
func Refused(err error) bool {
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && (refusal.ErrorCode() == "InvalidAccessKeyId" || refusal.ErrorCode() == "SignatureDoesNotMatch")
}
