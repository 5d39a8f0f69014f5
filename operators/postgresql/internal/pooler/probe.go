package pooler

import (
	"context"
	"crypto/tls"
	"errors"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/postgresql/internal/connect"
)

// probeTimeout outlasts a switchover, in which a pooler does just what it is for.
const probeTimeout = 10 * time.Second

// target is one pod, and how an application logs in to it.
type target struct {
	port            reach.Port
	host, authority string
	login           connect.Login
}

// newProbes returns probes whose result is why a query failed, or empty.
func newProbes(open reach.Opener) *probe.Set[target, string] {
	return probe.NewSet(probe.Config[target, string]{
		New:     func(t target) probe.Checker[string] { return checker{t, open} },
		Timeout: probeTimeout,
		Interval: func(failure string) time.Duration {
			if failure != "" {
				return time.Second
			}
			return 5 * time.Second
		},
		Differs: func(announced, latest string) bool { return announced != latest },
	})
}

// checker logs in anew each time. That tests the look-up of roles, and keeps no connection from a session pool.
type checker struct {
	target
	open reach.Opener
}

func (checker) Close() {}

// Check leaves addresses out of its result, which would differ from one try to the next.
func (c checker) Check(ctx context.Context) string {
	err := c.query(ctx)
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return ""
	case refused:
		return refusal.Message
	case untrusted:
		return "its certificate is not valid"
	case ctx.Err() != nil:
		return "it was not answered in time; no instance serves, or the pool is full"
	}
	return "the connection failed"
}

func (c checker) query(ctx context.Context) error {
	address, release, err := c.open(ctx, c.port)
	if err != nil {
		return err
	}
	defer release()
	parsed, addressErr := netip.ParseAddrPort(address)
	config, err := pgconn.ParseConfig("host=localhost sslmode=disable application_name=windlass-operator")
	if err := errors.Join(addressErr, err); err != nil {
		return err
	}
	config.Host, config.Port = parsed.Addr().String(), parsed.Port()
	config.User, config.Password, config.Database = c.login.User, c.login.Password, c.login.User
	config.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13, ServerName: c.host, RootCAs: pki.Pool([]byte(c.authority))}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, "SELECT 1").Close()
}
