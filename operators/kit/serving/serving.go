// Package serving gives a component a server that the API server trusts, for webhooks or an aggregated API. The replicas
// share an authority in one Secret and publish it as caBundle; each signs a leaf for itself, which never leaves its memory.
package serving

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"net/http"
	"os"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"windlass.dev/operators/kit/startup"
)

// Server is set up in three steps, which are those of a startup.Component: Flags, Tune and Setup.
type Server struct {
	keeper  keeper
	server  drainingServer
	options webhook.Options
}

// New returns a Server for its audience: the named webhook configurations, CRDs and APIServices that call it. The first
// of them owns the authority's Secret. It cannot create any, so it cannot bring one back while it is being uninstalled.
func New(audience ...client.Object) *Server {
	return &Server{keeper: keeper{audience: audience, now: time.Now}}
}

// Flags registers the server's flags.
func (s *Server) Flags(flags *flag.FlagSet) {
	flags.StringVar(&s.options.Host, "webhook-host", "", "address on which the API server calls (default all)")
	flags.IntVar(&s.options.Port, "webhook-port", webhook.DefaultPort, "port on which the API server calls")
	flags.StringVar(&s.options.CertDir, "cert-dir", "", "`folder` of a tls.crt and tls.key that someone else renews and publishes, such as cert-manager")
	flags.DurationVar(&s.server.drain, "drain", 5*time.Second, "how long to go on serving after SIGTERM")
	flags.DurationVar(&s.keeper.overlap, "ca-overlap", 15*time.Second, "how long two authorities are trusted before and after a switch between them")
}

// AskForClientCertificates lets handlers see the certificate of a client that has one. They must verify it.
func (s *Server) AskForClientCertificates() {
	s.options.TLSOpts = append(s.options.TLSOpts, func(config *tls.Config) { config.ClientAuth = tls.RequestClientCert })
}

// Tune makes it the manager's webhook server.
func (s *Server) Tune(options *ctrl.Options) {
	if s.options.CertDir == "" {
		s.options.TLSOpts = append(s.options.TLSOpts, func(config *tls.Config) { config.GetCertificate = s.keeper.certificate })
	}
	s.server.Server = webhook.NewServer(s.options)
	options.WebhookServer = &s.server
}

// Setup makes the component ready only while the API server can call it.
func (s *Server) Setup(rt *startup.Runtime) (err error) {
	listening := rt.GetWebhookServer().StartedChecker()
	if s.options.CertDir != "" {
		return rt.AddReadyzCheck("serving", listening)
	}
	if s.keeper.name, s.keeper.namespace = rt.Name, os.Getenv("POD_NAMESPACE"); s.keeper.namespace == "" {
		return errors.New("POD_NAMESPACE is not set; set it to the namespace that keeps the certificate authority")
	}
	if s.server.beside, err = s.keeper.setup(rt); err != nil {
		return err
	}
	return rt.AddReadyzCheck("serving", func(request *http.Request) error {
		if err := s.keeper.trusted(request.Context()); err != nil {
			return err
		}
		return listening(request)
	})
}

// task runs until its context is done.
type task func(context.Context) error
