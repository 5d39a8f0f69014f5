package webhooks

import (
	"context"
	"crypto/tls"
	"flag"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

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
	return drainingServer{drain: options.drain, Server: webhook.NewServer(webhook.Options{
		Host: options.host, Port: options.port,
		TLSOpts: []func(*tls.Config){func(config *tls.Config) { config.GetCertificate = certificate }},
	})}
}

// drainingServer stops late, because requests reach a pod until every node has dropped it from the Service.
type drainingServer struct {
	webhook.Server
	drain time.Duration
}

func (s drainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(s.drain, stop) })
	return s.Server.Start(serving)
}
