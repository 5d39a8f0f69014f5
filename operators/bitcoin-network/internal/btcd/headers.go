package btcd

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/btcsuite/btcd/peer"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/regtest"
)

const agentIdentity = "agent"

// PrepareForPeers tells btcd the headers of its own chain, which it learns from peers only, not from the blocks that
// it has. With an old tip it would else ask its next peer for them. A peer with an old tip never answers, and
// btcd ignores new blocks while it waits.
func (p *process) PrepareForPeers(ctx context.Context) error {
	p.feeding.Lock()
	defer p.feeding.Unlock()
	headers, err := p.RPC().HeadersAfter(ctx, p.fed)
	if err != nil || len(headers) == 0 {
		return err
	}
	pong := make(chan struct{}, 1)
	connection, err := p.connect(ctx, peer.MessageListeners{OnPong: func(*peer.Peer, *wire.MsgPong) { pong <- struct{}{} }})
	if err != nil {
		return fmt.Errorf("connecting to btcd as a peer: %w", err)
	}
	defer connection.Disconnect()
	for err == nil && len(headers) > 0 {
		connection.QueueMessage(&wire.MsgHeaders{Headers: headers}, nil)
		connection.QueueMessage(wire.NewMsgPing(1), nil) // btcd reads a peer's messages in order.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-pong:
		}
		p.fed = headers[len(headers)-1].BlockHash()
		headers, err = p.RPC().HeadersAfter(ctx, p.fed)
	}
	return err
}

// connect offers no services, so btcd asks it for nothing. It returns once btcd heeds the connection.
func (p *process) connect(ctx context.Context, listeners peer.MessageListeners) (*peer.Peer, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", p.p2pAddress)
	if err != nil {
		return nil, err
	}
	connection, err := peer.NewOutboundPeer(&peer.Config{
		ChainParams: regtest.Params, Listeners: listeners, DisableRelayTx: true,
		UserAgentName: "windlass", UserAgentVersion: "1", UserAgentComments: []string{agentIdentity},
	}, socket.RemoteAddr().String())
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	connection.AssociateConnection(socket)
	if err := p.RPC().AwaitPeer(ctx, agentIdentity); err != nil {
		connection.Disconnect()
		return nil, err
	}
	return connection, nil
}
