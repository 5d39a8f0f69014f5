// Package connect opens SQL sessions from the operator to a server's primary, over verified TLS.
package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
)

const (
	application = "windlass-operator"
	dialTimeout = 10 * time.Second
	// maxMessage keeps a user's query from filling the operator's memory with one row.
	maxMessage = 1 << 20
)

// Primary is where a server's primary listens. It is comparable, so it can be part of a probe's target.
type Primary struct {
	port                                    reach.Port
	serverName, authorityCert, authorityKey string
}

// Login is a role and its password.
type Login struct{ User, Password string }

// Find returns the primary that the server's record names.
func Find(ctx context.Context, cluster client.Reader, pg *databasev1.Postgresql) (Primary, error) {
	var record corev1.ConfigMap
	var authority corev1.Secret
	if err := errors.Join(
		cluster.Get(ctx, client.ObjectKey{Namespace: pg.Namespace, Name: pg.Names().State()}, &record),
		cluster.Get(ctx, client.ObjectKey{Namespace: pg.Namespace, Name: pg.Names().Authority()}, &authority),
	); err != nil {
		return Primary{}, err
	}
	state, err := contract.ReadState(&record)
	if err != nil {
		return Primary{}, err
	}
	number := state.Record.Primary.Instance
	address, found := state.Addresses[number]
	if !found {
		return Primary{}, outcome.Wait("NoPrimary", "Postgresql %s has no primary yet", pg.Name)
	}
	pair := children.PairIn(&authority)
	return Primary{
		port:       reach.Port{Namespace: pg.Namespace, Pod: pg.Names().Instance(number), IP: address.IP, Number: address.PostgresPort},
		serverName: pg.Names().ReadWrite(), authorityCert: string(pair.Cert), authorityKey: string(pair.Key),
	}, nil
}

// AppLogin returns the login in the applications' Secret. Their database has the user's name.
func AppLogin(ctx context.Context, cluster client.Reader, pg *databasev1.Postgresql) (Login, error) {
	var secret corev1.Secret
	err := cluster.Get(ctx, client.ObjectKey{Namespace: pg.Namespace, Name: pg.Names().App()}, &secret)
	return Login{User: string(secret.Data["username"]), Password: string(secret.Data["password"])}, err
}

// Session is a connection, and the route that it takes.
type Session struct {
	*pgx.Conn
	release func()
}

// Close ends both.
func (s *Session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.Conn.Close(ctx) // The socket is closed either way.
	s.release()
}

// As logs in with a password, so the session can gain no right that the role lacks. Only contexts limit its time.
func (p Primary) As(ctx context.Context, open reach.Opener, login Login, database string) (*Session, error) {
	config, err := pgx.ParseConfig("host=localhost sslmode=disable")
	if err != nil {
		return nil, err
	}
	config.User, config.Password = login.User, login.Password
	config.TLSConfig = &tls.Config{MinVersion: tls.VersionTLS13, ServerName: p.serverName, RootCAs: pki.Pool([]byte(p.authorityCert))}
	maps.Copy(config.RuntimeParams, map[string]string{
		"application_name": application, "client_encoding": "UTF8",
		"statement_timeout": "0", "transaction_timeout": "0", "idle_session_timeout": "0",
	})
	return p.dial(ctx, open, config, database)
}

// AsOperator logs in as the operator's superuser. Never run users' SQL in it.
func (p Primary) AsOperator(ctx context.Context, open reach.Opener, database string) (*Session, error) {
	config, err := postgres.SessionConfig(contract.OperatorRole, application)
	if err != nil {
		return nil, err
	}
	if config.TLSConfig, err = contract.OperatorTLS(pki.Pair{Cert: []byte(p.authorityCert), Key: []byte(p.authorityKey)}, p.serverName); err != nil {
		return nil, err
	}
	return p.dial(ctx, open, config, database)
}

func (p Primary) dial(ctx context.Context, open reach.Opener, config *pgx.ConnConfig, database string) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	address, release, err := open(ctx, p.port)
	if err != nil {
		return nil, err
	}
	session := &Session{release: release}
	parsed, err := netip.ParseAddrPort(address)
	if err == nil {
		config.Host, config.Port, config.Database = parsed.Addr().String(), parsed.Port(), database
		config.BuildFrontend = boundedFrontend
		session.Conn, err = pgx.ConnectConfig(ctx, config)
	}
	if err != nil {
		release()
		return nil, err
	}
	return session, nil
}

func boundedFrontend(r io.Reader, w io.Writer) *pgproto3.Frontend {
	frontend := pgproto3.NewFrontend(r, w)
	frontend.SetMaxBodyLen(maxMessage)
	return frontend
}
