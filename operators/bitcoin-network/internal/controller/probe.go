package controller

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
)

// mempoolInterval spaces out a call that costs a handshake, and btcd a walk of its whole mempool.
const mempoolInterval = 5 * time.Second

type probes = probe.Set[target, answer]

// target is one run of one node, and the way in.
type target struct {
	namespace, pod, ip string
	uid                types.UID
	restarts           int32
	credentials        rpc.Credentials
	implementation     bitcoinv1.Implementation
}

func (t target) port(number int) reach.Port {
	return reach.Port{Namespace: t.namespace, Pod: t.pod, IP: t.ip, Number: number}
}

func (t target) endpoint(address string) rpc.Endpoint {
	return rpc.Endpoint{Address: address, Credentials: t.credentials, Core: t.implementation == bitcoinv1.Core}
}

// answer is the result of one probe.
type answer struct {
	// view is nil if the node did not answer.
	view *rpc.View
	// problem then says why, in words that stay the same from probe to probe.
	problem string
	// outdated means that the node has other credentials or another authority than the RPC Secret.
	outdated bool
	// mempool is for metrics alone. It is nil if it is not known.
	mempool *rpc.MempoolSize
}

func (a answer) differs(b answer) bool {
	if a.view == nil || b.view == nil {
		return a != b
	}
	return a.view.Tip.Hash != b.view.Tip.Hash || !slices.Equal(a.view.Peers, b.view.Peers)
}

func newProbes(open reach.Opener) *probes {
	return probe.NewSet(probe.Config[target, answer]{
		New:     func(node target) probe.Checker[answer] { return &checker{target: node, open: open} },
		Timeout: 3 * time.Second,
		Interval: func(latest answer) time.Duration {
			if latest.view == nil && !latest.outdated {
				return 200 * time.Millisecond // A refused connection costs little, and a node that starts is wired sooner.
			}
			return time.Second
		},
		Differs: answer.differs,
	})
}

type checker struct {
	target target
	open   reach.Opener

	address string
	release func()
	tip     rpc.Tip

	mempool   *rpc.MempoolSize
	mempoolAt time.Time
}

func (c *checker) Check(ctx context.Context) answer {
	view, err := c.observe(ctx)
	if err == nil {
		c.tip = view.Tip
		if time.Since(c.mempoolAt) >= mempoolInterval {
			c.mempool, _ = c.target.endpoint(c.address).MempoolSize(ctx) // A node that fails only this is still up.
			c.mempoolAt = time.Now()
		}
		return answer{view: &view, mempool: c.mempool}
	}
	c.Close()
	ctrl.LoggerFrom(ctx).V(1).Info("A probe failed", "namespace", c.target.namespace, "pod", c.target.pod, "error", err.Error())
	if errors.Is(err, rpc.ErrRefused) {
		return answer{problem: "does not have the current credentials yet", outdated: true}
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return answer{problem: "does not have a certificate from the current authority yet", outdated: true}
	}
	return answer{problem: "does not answer RPC calls"}
}

func (c *checker) observe(ctx context.Context) (rpc.View, error) {
	if c.release == nil {
		if err := c.connect(ctx); err != nil {
			return rpc.View{}, err
		}
	}
	return c.target.endpoint(c.address).Observe(ctx, c.tip)
}

// connect tries a handshake, because rpcclient answers a failed one by retrying in silence.
func (c *checker) connect(ctx context.Context) (err error) {
	if c.address, c.release, err = c.open(ctx, c.target.port(bitcoinv1.RPCPort)); err != nil {
		return err
	}
	dialer := tls.Dialer{Config: c.target.credentials.TLS()}
	connection, err := dialer.DialContext(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	return connection.Close()
}

func (c *checker) Close() {
	if c.release != nil {
		c.release()
		c.release = nil
	}
}
