package pool

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	program = "pgbouncer"
	// loginGrace bounds the wait for logins to a server, which may be dead.
	loginGrace = 250 * time.Millisecond
)

// bouncer is the PgBouncer process, and a session on its console.
type bouncer struct {
	process *os.Process
	ended   chan error
	config  *pgconn.Config
	console *pgconn.PgConn

	// closing is set once it has been told to end, and moved while it may have connections to a former destination.
	closing, moved bool
}

func startBouncer(o Options) (*bouncer, error) {
	// Its own Unix user needs no password for the console, and nobody else gets in.
	config, err := pgconn.ParseConfig("host=localhost user=pgbouncer dbname=pgbouncer sslmode=disable")
	// Go raises its limit on open files, but hands that on only if it is set by a call. Each client takes one.
	var files syscall.Rlimit
	if err := errors.Join(err, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files)); err != nil {
		return nil, err
	}
	config.Host, config.Port = o.RunDir, uint16(o.Port)
	command := exec.Command(program, configFile) // It ends by signal.
	command.Dir, command.Stdout, command.Stderr = o.RunDir, os.Stderr, os.Stderr
	if err := command.Start(); err != nil {
		return nil, err
	}
	b := &bouncer{process: command.Process, ended: make(chan error, 1), config: config}
	go func() { b.ended <- command.Wait() }()
	return b, nil
}

// ask runs a console command, and returns its rows by column name.
func (b *bouncer) ask(ctx context.Context, command string) (rows []map[string]string, err error) {
	if b.console == nil || b.console.IsClosed() {
		if b.console, err = pgconn.ConnectConfig(ctx, b.config); err != nil {
			return nil, err
		}
	}
	results, err := b.console.Exec(ctx, command).ReadAll()
	for _, result := range results {
		for _, values := range result.Rows {
			row := map[string]string{}
			for index, field := range result.FieldDescriptions {
				row[field.Name] = string(values[index])
			}
			rows = append(rows, row)
		}
	}
	return rows, err
}

func (b *bouncer) paused(ctx context.Context) (bool, error) {
	rows, err := b.ask(ctx, "SHOW STATE")
	for _, row := range rows {
		if row["key"] == "paused" {
			return row["value"] == "yes", err
		}
	}
	return false, errors.Join(err, errors.New("PgBouncer does not say whether it is paused"))
}

// awaitLogins comes before whatever closes server connections. PgBouncer takes one that is closed while
// it logs in for a failed login, and turns that pool's clients away until another has succeeded.
func (b *bouncer) awaitLogins(ctx context.Context) {
	for began := time.Now(); time.Since(began) < loginGrace; time.Sleep(time.Millisecond) {
		pools, _ := b.ask(ctx, "SHOW POOLS") // The next command meets the same error.
		if !slices.ContainsFunc(pools, func(pool map[string]string) bool { return pool["sv_login"] != "0" }) {
			return
		}
	}
}

// pause returns once no transaction can begin. It uses the signal, since the command blocks until the last has ended.
func (b *bouncer) pause(ctx context.Context) error {
	paused, err := b.paused(ctx)
	if err != nil || paused {
		return err
	}
	slog.Info("Holding clients")
	b.awaitLogins(ctx)
	for err = b.process.Signal(syscall.SIGUSR1); err == nil && !paused; {
		paused, err = b.paused(ctx)
	}
	return err
}

func (b *bouncer) resume(ctx context.Context) error {
	paused, err := b.paused(ctx)
	if err == nil && paused {
		_, err = b.ask(ctx, "RESUME")
	}
	return err
}

func (b *bouncer) reload(ctx context.Context) error {
	b.moved = true
	b.awaitLogins(ctx)
	_, err := b.ask(ctx, "RELOAD")
	return err
}

// connection is one of PgBouncer's to a server. client identifies the client that has it, if one does.
type connection struct {
	server netip.AddrPort
	client string
}

func (b *bouncer) connections(ctx context.Context) (connections []connection, err error) {
	rows, err := b.ask(ctx, "SHOW SERVERS")
	for _, row := range rows {
		server, _ := netip.ParseAddr(row["addr"])
		port, _ := strconv.ParseUint(row["port"], 10, 16)
		connections = append(connections, connection{server: netip.AddrPortFrom(server, uint16(port)), client: row["link"]})
	}
	return connections, err
}

// disconnect ends the client that has a connection, and so the connection.
func (b *bouncer) disconnect(ctx context.Context, c connection) error {
	rows, err := b.ask(ctx, "SHOW CLIENTS")
	for _, row := range rows {
		if row["ptr"] == c.client {
			_, err = b.ask(ctx, "KILL_CLIENT "+row["id"])
		}
	}
	return err
}

// shutDown has PgBouncer begin no more transactions, and end with the last.
func (b *bouncer) shutDown() {
	b.closing = true
	_ = b.process.Signal(syscall.SIGINT) // It fails only if the process has ended.
}

func (b *bouncer) kill() { _ = b.process.Kill() }
