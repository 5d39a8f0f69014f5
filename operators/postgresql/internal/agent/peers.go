package agent

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"strconv"
	"syscall"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	peerTimeout = 3 * time.Second
	dialTimeout = time.Second
)

var errWrongPeer = errors.New("another instance answers at this address")

// servePeers streams the status to each holder of a certificate: on every change, and as a heartbeat.
// It takes no commands, so the record is the only way to make an agent act.
func servePeers(ctx context.Context, o Options, inbox *inbox, outbox *outbox) error {
	listener, err := listen(ctx, o.Listen, o.AgentPort)
	if err != nil {
		return err
	}
	go func() {
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil {
				await.Pause(ctx, tick)
			} else if secret := inbox.secret.Load(); secret == nil {
				_ = conn.Close()
			} else {
				go stream(ctx, tls.Server(conn, secret.tls), outbox)
			}
		}
	}()
	return nil
}

func stream(ctx context.Context, conn *tls.Conn, outbox *outbox) {
	defer conn.Close()
	if errors.Join(conn.SetDeadline(time.Now().Add(peerTimeout)), conn.HandshakeContext(ctx)) != nil {
		return
	}
	if conn.ConnectionState().PeerCertificates[0].Subject.CommonName == contract.PoolerRole {
		outbox.poolers.attach(conn)
	}
	for {
		status, changed := outbox.get()
		_ = conn.SetDeadline(time.Now().Add(peerTimeout)) // If it fails, so does the write.
		if status.Member.Instance != 0 {
			if _, err := conn.Write(contract.Encode(status)); err != nil {
				return
			}
		}
		select {
		case <-changed:
		case <-time.After(protocol.HeartbeatInterval):
		}
	}
}

// listenToPeers keeps a stream open from every other instance that has an address.
func listenToPeers(ctx context.Context, self int, inbox *inbox) {
	type listener struct {
		address contract.Address
		stop    context.CancelFunc
	}
	listeners := map[int]listener{}
	go func() {
		for ctx.Err() == nil {
			addresses, changed := inbox.addresses()
			for instance, running := range listeners {
				// A new ConfigMap starts without addresses, and the old ones are still good until it has them.
				if address, listed := addresses[instance]; listed && address != running.address || !listed && !inbox.world().Shared.Involves(instance) {
					running.stop()
					delete(listeners, instance)
				}
			}
			for instance, address := range addresses {
				if _, running := listeners[instance]; !running && instance != self {
					peerCtx, stop := context.WithCancel(ctx)
					listeners[instance] = listener{address, stop}
					go listenTo(peerCtx, instance, address, inbox)
				}
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}()
}

func listenTo(ctx context.Context, instance int, address contract.Address, inbox *inbox) {
	Stream{
		Instance: instance, Address: address,
		TLS: func() *tls.Config {
			if secret := inbox.secret.Load(); secret != nil {
				return secret.tls
			}
			return nil
		},
		Hear: func(status contract.Status, _ io.Writer) { inbox.hear(instance, status) },
		Ended: func(err error) {
			if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errWrongPeer) {
				inbox.refusedBy(instance)
			}
		},
	}.Follow(ctx)
}

// Stream is the receiving end of one instance's statuses.
type Stream struct {
	Instance int
	Address  contract.Address
	// TLS returns the credentials, or nil while there are none.
	TLS func() *tls.Config
	// Hear gets each status, and the connection that it came on.
	Hear func(contract.Status, io.Writer)
	// Ended is told of each connection that ends or cannot be made.
	Ended func(error)
}

// Follow keeps the stream open until ctx is done.
func (s Stream) Follow(ctx context.Context) {
	for ctx.Err() == nil {
		heard, err := s.receive(ctx)
		s.Ended(err)
		// After a stream ends, dialling again at once tells a dead agent from a dropped connection.
		if heard {
			await.Pause(ctx, 2*time.Millisecond)
		} else {
			await.Pause(ctx, tick/2)
		}
	}
}

func (s Stream) receive(ctx context.Context) (heard bool, err error) {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}, Config: s.TLS()}
	if dialer.Config == nil {
		return false, nil
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(s.Address.IP, strconv.Itoa(s.Address.AgentPort)))
	if err != nil {
		return false, err
	}
	defer conn.Close()
	for statuses := json.NewDecoder(conn); ctx.Err() == nil; heard = true {
		var status contract.Status
		if err := errors.Join(conn.SetDeadline(time.Now().Add(peerTimeout)), statuses.Decode(&status)); err != nil {
			return heard, err
		}
		if status.Member.Instance != s.Instance {
			return false, errWrongPeer
		}
		s.Hear(status, conn)
	}
	return heard, nil
}
