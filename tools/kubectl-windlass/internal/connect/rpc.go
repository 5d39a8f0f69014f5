package connect

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"windlass.dev/tools/kubectl-windlass/internal/exit"
)

type rpcRequest struct {
	Version string            `json:"jsonrpc"`
	ID      int               `json:"id"`
	Method  string            `json:"method"`
	Params  []json.RawMessage `json:"params"`
}

type rpcResponse struct {
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// Call calls a Bitcoin node once, over verified TLS. A timeout of zero is none.
func (t *Target) Call(ctx context.Context, timeout time.Duration, method string, parameters []json.RawMessage) (json.RawMessage, error) {
	body, err := json.Marshal(rpcRequest{"1.0", 1, method, parameters})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+host, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(string(t.login["username"]), string(t.login["password"]))
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(t.login[authorityKey])
	caller := http.Client{Timeout: timeout, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: authority}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return t.Dial(ctx) },
	}}
	response, err := caller.Do(request)
	if err != nil {
		// The URL in the error is a stand-in, and trouble with a node is none with the cluster.
		if cause := errors.Unwrap(err); exit.Of(cause) != exit.Unreachable {
			return nil, fmt.Errorf("calling %s: %w", method, cause)
		}
		return nil, exit.Failed.Errorf("calling %s: %w", method, errors.Unwrap(err))
	}
	defer response.Body.Close()
	var answer rpcResponse
	switch err := json.NewDecoder(response.Body).Decode(&answer); {
	case err != nil:
		return nil, fmt.Errorf("the node answered %s with no result: %w", response.Status, err)
	case answer.Error != nil:
		return nil, fmt.Errorf("%s: %s (code %d)", method, answer.Error.Message, answer.Error.Code)
	}
	return answer.Result, nil
}
