package rpc

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"

	"windlass.dev/operators/kit/pki"
)

// The agent answers these itself, on the RPC port.
const (
	// HealthPath needs no credentials, and gives 200 while the node answers a call.
	HealthPath = "/healthz"
	// PreparePath readies a node whose tip is old for new peers.
	PreparePath = "/prepare-for-peers"
)

// TLS is the configuration that trusts the nodes, and no one else.
func (c Credentials) TLS() *tls.Config {
	return &tls.Config{RootCAs: pki.Pool([]byte(c.Authority)), MinVersion: tls.VersionTLS12}
}

// PrepareForPeers must come before a new link of a node whose tip is old.
func (e Endpoint) PrepareForPeers(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+e.Address+PreparePath, nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth(e.User, e.Password)
	response, err := (&http.Transport{TLSClientConfig: e.TLS(), DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("preparing for peers: %s; see the node's log", response.Status)
	}
	return nil
}
