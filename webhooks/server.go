package webhooks

import (
	"context"
	"crypto/tls"
	"flag"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// requestLimit is the longest that the API server can be told to wait for a webhook.
const requestLimit = 30 * time.Second

type listenOptions struct {
	host  string
	port  int
	drain time.Duration
}

func (o *listenOptions) register(flags *flag.FlagSet) {
	flags.StringVar(&o.host, "webhook-host", "", "address to serve admission requests on (default all)")
	flags.IntVar(&o.port, "webhook-port", webhook.DefaultPort, "port to serve admission requests on")
	flags.DurationVar(&o.drain, "drain", 5*time.Second, "how long to go on serving after SIGTERM")
}

func newServer(options listenOptions, certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)) webhook.Server {
	return &drainingServer{drain: options.drain, Server: webhook.NewServer(webhook.Options{
		Host: options.host, Port: options.port,
		TLSOpts: []func(*tls.Config){func(config *tls.Config) { config.GetCertificate = certificate }},
	})}
}

// drainingServer stops late, because requests reach a pod until every node has dropped it from the Service.
type drainingServer struct {
	webhook.Server
	drain    time.Duration
	draining atomic.Bool
}

func (s *drainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() {
		s.draining.Store(true)
		time.AfterFunc(s.drain, stop)
	})
	return s.Server.Start(serving)
}

// Register lets a request outlive the stop, which cancels the contexts of those in flight. While draining it also ends
// each connection, or the API server would keep using this pod up to the moment that it closes.
func (s *drainingServer) Register(path string, hook http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if s.draining.Load() {
			response.Header().Set("Connection", "close")
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(request.Context()), requestLimit)
		defer cancel()
		hook.ServeHTTP(response, request.WithContext(ctx))
	}))
}
