// Package rpc calls a node through rpcclient, and adds the deadlines that rpcclient lacks.
package rpc

import (
	"context"
	"errors"
	"strings"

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

// Endpoint is one node's RPC port.
type Endpoint struct {
	Address string
	Credentials
}

// exchange sends as one HTTP request the calls that queue makes, then runs the function that queue returned.
// rpcclient opens a connection per request, so a batch saves TLS handshakes and a kept client would save nothing.
func exchange[T any](ctx context.Context, e Endpoint, queue func(*rpcclient.Client) func() (T, error)) (T, error) {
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

// command is exchange for a call that has no result.
func command(ctx context.Context, e Endpoint, queue func(*rpcclient.Client) func() error) error {
	_, err := exchange(ctx, e, func(client *rpcclient.Client) func() (struct{}, error) {
		receive := queue(client)
		return func() (struct{}, error) { return struct{}{}, receive() }
	})
	return err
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
