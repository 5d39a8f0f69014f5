package agent

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"windlass.dev/operators/bitcoin-network/internal/daemon"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/pki"
)

// gateway puts TLS and the user's credentials in front of the node. It reads its files at each use, so a changed
// Secret or a renewed certificate needs no restart, and the user's text never enters the node's config file.
type gateway struct {
	node       daemon.Daemon
	secretsDir string
	identity   pki.Identity

	mu   sync.Mutex
	leaf pki.Pair
}

func newGateway(node daemon.Daemon, config Config) *gateway {
	return &gateway{node: node, secretsDir: config.SecretsDir, identity: pki.Identity{CommonName: "bitcoin node", Hosts: config.Hosts}}
}

func (g *gateway) serve(ctx context.Context, address string) error {
	if _, err := g.certificate(nil); err != nil {
		return err
	}
	// Clients that hang up in mid-call are routine.
	quiet := slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+rpc.HealthPath, g.health)
	routes.Handle("POST "+rpc.PreparePath, g.authenticate(http.HandlerFunc(g.prepare)))
	routes.Handle("/", g.authenticate(&httputil.ReverseProxy{Rewrite: g.redirect, ErrorLog: quiet}))
	server := &http.Server{
		Handler: routes, ErrorLog: quiet, Protocols: new(http.Protocols),
		TLSConfig:         &tls.Config{GetCertificate: g.certificate, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
	}
	server.Protocols.SetHTTP1(true) // btcd's websockets need it.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return server.ServeTLS(lingeringListener{listener.(*net.TCPListener)}, "", "")
}

func (g *gateway) redirect(request *httputil.ProxyRequest) {
	request.SetURL(&url.URL{Scheme: "http", Host: g.node.RPC().Address})
	request.Out.SetBasicAuth(g.node.RPC().User, g.node.RPC().Password)
}

func (g *gateway) health(w http.ResponseWriter, request *http.Request) {
	if _, err := g.node.RPC().Observe(request.Context(), rpc.Tip{}); err != nil {
		http.Error(w, "the node does not answer", http.StatusServiceUnavailable)
	}
}

func (g *gateway) prepare(w http.ResponseWriter, request *http.Request) {
	if err := g.node.PrepareForPeers(request.Context()); err != nil {
		slog.Error("Could not prepare the node for peers", "error", err)
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (g *gateway) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !g.admits(request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="bitcoin RPC"`)
			http.Error(w, "wrong user name or password", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, request)
	})
}

// admits compares user and password as one string, which lets a user name hold a colon.
func (g *gateway) admits(request *http.Request) bool {
	user, password, err := g.readPair("username", "password")
	if err != nil {
		slog.Error("Refusing a client", "error", err)
		return false
	}
	givenUser, givenPassword, _ := request.BasicAuth()
	want, got := sha256.Sum256(fmt.Appendf(nil, "%s:%s", user, password)), sha256.Sum256([]byte(givenUser+":"+givenPassword))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1
}

// certificate signs the node's own leaf, because rpcclient checks the address that it dials, and a pod's
// address is known only once the pod runs.
func (g *gateway) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	cert, key, err := g.readPair("tls.crt", "tls.key")
	if err != nil {
		return nil, err
	}
	authority, err := pki.EnsureAuthority(pki.Pair{Cert: cert, Key: key}, "", time.Now())
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.leaf, err = authority.EnsureLeaf(g.leaf, g.identity, time.Now()); err != nil {
		return nil, err
	}
	leaf, err := g.leaf.TLS()
	return &leaf, err
}

func (g *gateway) readPair(firstName, secondName string) (first, second []byte, err error) {
	first, firstErr := os.ReadFile(filepath.Join(g.secretsDir, firstName))
	second, secondErr := os.ReadFile(filepath.Join(g.secretsDir, secondName))
	if err = errors.Join(firstErr, secondErr); err == nil && (len(first) == 0 || len(second) == 0) {
		err = fmt.Errorf("%s or %s in %s is empty", firstName, secondName, g.secretsDir)
	}
	return first, second, err
}
