package agent

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"strconv"
	"sync"
	"time"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// outbox holds the agent's latest status.
type outbox struct {
	monitor *monitor
	poolers poolers

	mu      sync.Mutex
	status  contract.Status
	changed chan struct{}
}

func newOutbox(monitor *monitor) *outbox {
	return &outbox{monitor: monitor, changed: make(chan struct{})}
}

func (o *outbox) put(status contract.Status) {
	o.edit(func(old *contract.Status) { *old = status })
}

// edit changes the status between the loop's announcements.
func (o *outbox) edit(change func(*contract.Status)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	status := o.status
	if change(&status); !reflect.DeepEqual(o.status, status) {
		o.status = status
		close(o.changed)
		o.changed = make(chan struct{})
	}
}

// get returns the status and a channel that closes when it changes. A hang is added here,
// because the agent's loop may be stuck on the very server that hangs.
func (o *outbox) get() (contract.Status, <-chan struct{}) {
	hung := o.monitor.hung()
	o.mu.Lock()
	defer o.mu.Unlock()
	status := o.status
	status.Server.Hung, status.Serving = hung, status.Serving && hung < protocol.HangLimit
	return status, o.changed
}

// readinessWait fills most of the kubelet's period, so that the pod is Ready the moment that it serves.
const readinessWait = 900 * time.Millisecond

// serveHealth answers the kubelet from memory, whatever the API server does.
func serveHealth(ctx context.Context, o Options, outbox *outbox) error {
	listener, err := listen(ctx, o.Listen, o.HealthPort)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(response http.ResponseWriter, _ *http.Request) {
		giveUp := time.After(readinessWait)
		for status, changed := outbox.get(); !status.Serving; status, changed = outbox.get() {
			select {
			case <-changed:
			case <-giveUp:
				response.WriteHeader(http.StatusServiceUnavailable)
				return
			}
		}
	})
	go func() {
		if err := (&http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}).Serve(listener); !errors.Is(err, net.ErrClosed) {
			slog.Error("The health endpoint stopped", "error", err)
		}
	}()
	return nil
}

func listen(ctx context.Context, host string, port int) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err == nil {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
	}
	return listener, err
}
