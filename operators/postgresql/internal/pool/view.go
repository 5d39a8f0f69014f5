package pool

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/agent"
	"windlass.dev/operators/postgresql/internal/contract"
)

// secret is the content of the pooler's Secret.
type secret struct {
	version   string
	pooling   databasev1.Pooling
	authority []byte
	identity  pki.Pair
	tls       *tls.Config
}

// view collects what the API server and the instances have said.
type view struct {
	changed chan struct{}
	secret  atomic.Pointer[secret]
	// streams belongs to the ConfigMap's watch.
	streams map[int]*stream

	mu    sync.Mutex
	heard map[*stream]instance
}

type stream struct {
	address contract.Address
	stop    context.CancelFunc
}

func watch(ctx context.Context, cluster *agent.Cluster, o Options) *view {
	v := &view{changed: make(chan struct{}, 1), streams: map[int]*stream{}, heard: map[*stream]instance{}}
	go agent.Watch(ctx, cluster, "secrets", o.Pooler.Child(), func(object *corev1.Secret) (err error) {
		if known := v.secret.Load(); known != nil && known.version == object.ResourceVersion {
			return nil // A watch starts by repeating, and a reload renews every server connection.
		}
		latest := &secret{
			version: object.ResourceVersion, authority: object.Data[contract.AuthorityKey],
			identity: pki.Pair{Cert: object.Data[corev1.TLSCertKey], Key: object.Data[corev1.TLSPrivateKeyKey]},
		}
		latest.tls, err = contract.MutualTLS(latest.authority, latest.identity, o.Server.ReadWrite())
		if err = errors.Join(err, json.Unmarshal(object.Data[contract.SettingsKey], &latest.pooling)); err == nil {
			v.secret.Store(latest)
			v.wake()
		}
		return err
	})
	go agent.Watch(ctx, cluster, "configmaps", o.Server.State(), func(object *corev1.ConfigMap) error {
		state, err := contract.ReadState(object)
		if err == nil {
			v.follow(ctx, state)
		}
		return err
	})
	return v
}

func (v *view) follow(ctx context.Context, state contract.State) {
	for number, s := range v.streams {
		// A new ConfigMap starts without addresses, and the old ones are still good until it has them.
		address, listed := state.Addresses[number]
		if listed && address != s.address || !listed && state.Record.Founded() && !state.Record.Involves(number) && !v.hears(s) {
			s.stop()
			delete(v.streams, number)
		}
	}
	for number, address := range state.Addresses {
		// Only an address that parses reaches the configuration file.
		if ip, err := netip.ParseAddr(address.IP); err == nil && v.streams[number] == nil {
			v.streams[number] = v.open(ctx, number, address, netip.AddrPortFrom(ip.WithZone(""), uint16(address.PostgresPort)))
		}
	}
}

func (v *view) open(ctx context.Context, number int, address contract.Address, server netip.AddrPort) *stream {
	ctx, stop := context.WithCancel(ctx)
	s := &stream{address: address, stop: stop}
	go agent.Stream{
		Instance: number, Address: address,
		TLS: func() *tls.Config {
			if secret := v.secret.Load(); secret != nil {
				return secret.tls
			}
			return nil
		},
		Hear: func(status contract.Status, reply io.Writer) {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.heard[s] = instance{Status: status, server: server, reply: reply}
			v.wake()
		},
		Ended: func(error) {
			v.mu.Lock()
			defer v.mu.Unlock()
			delete(v.heard, s)
			v.wake()
		},
	}.Follow(ctx)
	return s
}

func (v *view) hears(s *stream) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, heard := v.heard[s]
	return heard
}

func (v *view) wake() {
	select {
	case v.changed <- struct{}{}:
	default:
	}
}

// snapshot returns no instance until there is a secret.
func (v *view) snapshot() (*secret, []instance) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.secret.Load(), slices.Collect(maps.Values(v.heard))
}

func (v *view) destination() (*secret, []netip.AddrPort) {
	secret, instances := v.snapshot()
	if secret == nil {
		return nil, nil
	}
	return secret, route(secret.pooling.Service, instances)
}
