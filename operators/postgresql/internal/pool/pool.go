// Package pool is PID 1 of a pooler's pod. It hears from the instances themselves which of them serve, and steers
// PgBouncer there, so a switchover waits for neither kube-proxy nor the operator.
package pool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/agent"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	tick = 200 * time.Millisecond
	// hurriedTick applies while PgBouncer starts, and while an instance waits for it.
	hurriedTick = 2 * time.Millisecond
	// serviceLag is how long after a pod's deletion its Service may still send it clients.
	serviceLag = 3 * time.Second
)

// Options say which pooler runs, and where.
type Options struct {
	Server                                databasev1.ServerName
	Pooler                                databasev1.PoolerName
	Namespace, Kubeconfig, RunDir, Listen string
	Port, HealthPort                      int
}

type pool struct {
	Options
	view    *view
	bouncer *bouncer
	// ready stays set while clients are held: out of its Service, the pod could hold no new ones.
	ready atomic.Bool

	// secret and hosts are what PgBouncer has loaded.
	secret *secret
	hosts  []netip.AddrPort

	alive liveness
}

// Run runs PgBouncer until leaving is done and the open transactions have ended.
func Run(leaving context.Context, o Options) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(leaving))
	defer cancel()
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("the image needs PgBouncer: %w", err)
	}
	cluster, err := agent.NewCluster(o.Kubeconfig, o.Namespace)
	if err := errors.Join(err, os.MkdirAll(o.RunDir, 0o700)); err != nil {
		return err
	}
	p := &pool{Options: o, view: watch(ctx, cluster, o), alive: liveness{}}
	health, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(o.Listen, strconv.Itoa(o.HealthPort)))
	if err != nil {
		return err
	}
	defer health.Close()
	go p.serveHealth(health)

	// PgBouncer cannot start paused, so it waits for a first place to send clients.
	for ; len(p.hosts) == 0; p.secret, p.hosts = p.view.destination() {
		select {
		case <-leaving.Done():
			return nil
		case <-p.view.changed:
		}
	}
	if err := writeFiles(o, p.secret, p.hosts); err != nil {
		return err
	}
	if p.bouncer, err = startBouncer(o); err != nil {
		return err
	}
	defer p.bouncer.kill()
	return p.loop(ctx, leaving.Done())
}

func (p *pool) loop(ctx context.Context, leaving <-chan struct{}) error {
	var closing <-chan time.Time
	for logged, wait := "", hurriedTick; ; {
		select {
		case <-leaving:
			leaving, closing = nil, time.After(serviceLag)
		case <-closing:
			p.bouncer.shutDown()
		case err := <-p.bouncer.ended:
			if p.bouncer.closing {
				return nil
			}
			return errors.Join(errors.New("PgBouncer ended by itself"), err)
		case <-p.view.changed:
		case <-time.After(wait):
		}
		awaited, err := p.pass(ctx)
		if err == nil {
			p.ready.Store(true)
			logged = ""
		} else if p.ready.Load() && !p.bouncer.closing && err.Error() != logged {
			logged = err.Error()
			slog.Warn("Could not steer PgBouncer", "error", err)
		}
		if wait = tick; awaited || !p.ready.Load() {
			wait = hurriedTick
		}
	}
}

// pass brings PgBouncer in line with one view of the instances, and reports whether any of them is left waiting.
func (p *pool) pass(ctx context.Context) (awaited bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	secret, instances := p.view.snapshot()
	p.alive.update(instances, time.Now())
	hosts := route(secret.pooling.Service, instances)
	if !p.bouncer.closing {
		if err := p.steer(ctx, secret, hosts); err != nil {
			return false, err
		}
	}
	draining := slices.ContainsFunc(instances, func(i instance) bool { return i.Draining })
	if !draining && !p.bouncer.moved {
		return false, nil
	}
	connections, err := p.bouncer.connections(ctx)
	if err != nil {
		return false, err
	}
	for _, i := range instances {
		switch {
		case !i.Draining:
		case slices.ContainsFunc(connections, func(c connection) bool { return c.server == i.server }):
			awaited = true
		default:
			_, _ = i.reply.Write([]byte{contract.Released}) // The instance waits for no stream that has broken.
		}
	}
	if len(hosts) > 0 {
		err = p.abandon(ctx, connections, hosts)
	}
	return awaited, err
}

// steer sends new transactions to hosts, or holds them if there is none. Open ones end where they began.
func (p *pool) steer(ctx context.Context, secret *secret, hosts []netip.AddrPort) error {
	hold := len(hosts) == 0
	if hold {
		if err := p.bouncer.pause(ctx); err != nil {
			return err
		}
		hosts = p.hosts
	}
	if secret != p.secret || !slices.Equal(hosts, p.hosts) {
		if err := writeFiles(p.Options, secret, hosts); err != nil {
			return err
		}
		if err := p.bouncer.reload(ctx); err != nil {
			return err
		}
		p.secret, p.hosts = secret, hosts
		slog.Info("Configured PgBouncer", "servers", hosts)
	}
	if hold {
		return nil
	}
	return p.bouncer.resume(ctx)
}

// abandon ends the clients that wait on a replaced instance that has gone silent. TCP would take a quarter of an hour,
// and their connections would fill the pool meanwhile.
func (p *pool) abandon(ctx context.Context, connections []connection, hosts []netip.AddrPort) (err error) {
	p.bouncer.moved = false
	for _, c := range connections {
		if slices.Contains(hosts, c.server) {
			continue
		}
		p.bouncer.moved = true
		if _, alive := p.alive[c.server]; c.client != "" && !alive {
			err = errors.Join(err, p.bouncer.disconnect(ctx, c))
		}
	}
	return err
}

func (p *pool) serveHealth(listener net.Listener) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(response http.ResponseWriter, _ *http.Request) {
		if !p.ready.Load() {
			response.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	if err := (&http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}).Serve(listener); !errors.Is(err, net.ErrClosed) {
		slog.Error("The health endpoint stopped", "error", err)
	}
}
