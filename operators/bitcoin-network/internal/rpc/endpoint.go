// Package rpc calls a node through rpcclient, and adds the deadlines that rpcclient lacks.
package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/btcsuite/btcd/btcjson"
	"github.com/btcsuite/btcd/rpcclient"
)

// ErrRefused means that the node does not accept the credentials.
var ErrRefused = errors.New("the node refuses the credentials")

// Credentials open a node's RPC port.
type Credentials struct {
	User, Password string
	// Authority is the PEM certificate that the node's must chain to. Without one, calls are in plain HTTP.
	Authority string
}

// The keys under which a network's RPC Secret holds the Credentials.
const UserKey, PasswordKey, AuthorityKey = "username", "password", "ca.crt"

// CredentialsIn reads the data of a network's RPC Secret.
func CredentialsIn(secret map[string][]byte) Credentials {
	return Credentials{User: string(secret[UserKey]), Password: string(secret[PasswordKey]), Authority: string(secret[AuthorityKey])}
}

// Endpoint is one node's RPC port.
type Endpoint struct {
	Address string
	Credentials
	// Core is set for Bitcoin Core, which names a few calls differently.
	Core bool
	// Timeout, if set, bounds each request.
	Timeout time.Duration
}

// Knock fails at once if the port is closed, which rpcclient answers by waiting and trying again.
func (e Endpoint) Knock(ctx context.Context) error {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", e.Address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// Rejected reports whether the node answered a call with an error, as opposed to not answering.
func Rejected(err error) bool {
	_, answered := errors.AsType[*btcjson.RPCError](err)
	return answered
}

// raw queues a call that rpcclient lacks, or would precede with a question about the node's version.
func raw(client *rpcclient.Client, method string, jsonParameters ...string) func() (json.RawMessage, error) {
	var parameters []json.RawMessage
	for _, parameter := range jsonParameters {
		parameters = append(parameters, json.RawMessage(parameter))
	}
	return client.RawRequestAsync(method, parameters).Receive
}

// exchange sends as one HTTP request the calls that queue makes, then runs the function that queue returned.
// rpcclient opens a connection per request, so a batch saves TLS handshakes and a kept client would save nothing.
func exchange[T any](ctx context.Context, e Endpoint, queue func(*rpcclient.Client) func() (T, error)) (T, error) {
	if e.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.Timeout)
		defer cancel()
	}
	var none T
	client, err := rpcclient.NewBatch(&rpcclient.ConnConfig{
		Host: e.Address, User: e.User, Pass: e.Password, HTTPPostMode: true,
		Certificates: []byte(e.Authority), DisableTLS: e.Authority == "",
	})
	if err != nil {
		return none, err
	}
	defer client.Shutdown() // The only way to end its retries.

	var result T
	done := make(chan error, 1)
	go func() {
		receive := queue(client)
		err := client.Send()
		if err == nil {
			result, err = receive()
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		if err != nil && strings.HasPrefix(err.Error(), "status code: 401") { // rpcclient has no type for it.
			err = ErrRefused
		}
		return result, err
	}
}

// call is exchange for one raw call.
func call(ctx context.Context, e Endpoint, method string, jsonParameters ...string) (json.RawMessage, error) {
	return exchange(ctx, e, func(client *rpcclient.Client) func() (json.RawMessage, error) {
		return raw(client, method, jsonParameters...)
	})
}

// each is exchange for one call per item. It fails if any of them does.
func each[I, T any](ctx context.Context, e Endpoint, items []I, queue func(*rpcclient.Client, I) func() (T, error)) ([]T, error) {
	if len(items) == 0 {
		return nil, nil
	}
	return exchange(ctx, e, func(client *rpcclient.Client) func() ([]T, error) {
		receivers := make([]func() (T, error), len(items))
		for i, item := range items {
			receivers[i] = queue(client, item)
		}
		return func() (results []T, err error) {
			results = make([]T, len(items))
			for i, receive := range receivers {
				if results[i], err = receive(); err != nil {
					return nil, err
				}
			}
			return results, nil
		}
	})
}
