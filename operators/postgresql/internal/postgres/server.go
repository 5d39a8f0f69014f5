// Package postgres runs one PostgreSQL server: its programs, its configuration files and its superuser session.
// It carries decisions out and makes none.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

// Layout says where a server keeps its files and listens.
type Layout struct {
	// DataDir is on the volume. RunDir holds the socket, the keys and the configuration, which a clone
	// or a rewind must not copy.
	DataDir, RunDir string
	Listen          string
	Port            int
}

// Server is a data directory and the postmaster on it. One goroutine drives it; Alive and Ping suit any.
type Server struct {
	Layout
	// OnExit is called when the postmaster has ended.
	OnExit func()
	Memory Memory

	major      string
	postmaster atomic.Pointer[process]
	session    Session
	config     configuration
	// commitsWait is set once the checkpointer is known to have told backends to wait for standbys.
	commitsWait bool
}

// NewServer prepares to run the PostgreSQL that is on the PATH.
func NewServer(ctx context.Context, layout Layout) (*Server, error) {
	major, err := MajorOf(ctx, "postgres")
	if err != nil {
		return nil, fmt.Errorf("the image needs PostgreSQL on its PATH: %w", err)
	}
	if major < 17 {
		return nil, fmt.Errorf("the image needs PostgreSQL 17 or later, and has %d", major)
	}
	return &Server{Layout: layout, major: fmt.Sprint(major), session: layout.NewSession(), OnExit: func() {}}, os.MkdirAll(layout.RunDir, 0o700)
}

// WAL is the server's pg_wal.
func (l Layout) WAL() wal.Directory { return wal.Directory(filepath.Join(l.DataDir, "pg_wal")) }

// HasData reports whether the data directory exists. If that cannot be told, it is taken to.
func (l Layout) HasData() bool {
	_, err := os.Stat(filepath.Join(l.DataDir, "PG_VERSION"))
	return !errors.Is(err, os.ErrNotExist)
}

// IsStandby reports whether the data would start as a standby.
func (l Layout) IsStandby() bool {
	_, err := os.Stat(l.standbySignal())
	return !errors.Is(err, os.ErrNotExist)
}

func (l Layout) standbySignal() string { return filepath.Join(l.DataDir, "standby.signal") }

// Alive reports whether any process of the server exists.
func (s *Server) Alive() bool {
	postmaster := s.postmaster.Load()
	return postmaster != nil && !await.Closed(postmaster.ended)
}

// LastWords returns, once, why the last postmaster ended, if it did so unasked.
func (s *Server) LastWords() error {
	if postmaster := s.postmaster.Load(); postmaster != nil && await.Closed(postmaster.ended) && !postmaster.accountedFor.Swap(true) {
		return postmaster.failure()
	}
	return nil
}

// Resume starts the data as the primary that it last was, closed to clients.
func (s *Server) Resume(ctx context.Context, rule protocol.CommitRule) error {
	s.config.role = role{commit: rule}
	if err := s.start(ctx); err != nil {
		return err
	}
	return s.await(ctx, "SELECT true")
}

// startStandby starts the data as a standby, and does not wait for it to answer.
func (s *Server) startStandby(ctx context.Context, standby role) error {
	end, err := s.WAL().End()
	if err != nil {
		return err
	}
	abandoned, err := s.WAL().HistoriesAfter(end.Timeline)
	for _, path := range abandoned {
		err = errors.Join(err, os.Remove(path))
	}
	if err := errors.Join(err, s.checkVersion(), os.WriteFile(s.standbySignal(), nil, 0o600), syncPath(s.DataDir)); err != nil {
		return err
	}
	standby.standby = true
	s.config.role = standby
	return s.start(ctx)
}

func (s *Server) start(ctx context.Context) error {
	if err := s.checkVersion(); err != nil {
		return err
	}
	// The agent's lock on the volume shows that no postmaster runs, and the old one's process ID may be in use again.
	// The kubelet's fsGroup can leave the directory group-writable, which PostgreSQL refuses.
	_, err := s.writeConfiguration(ctx)
	err = errors.Join(err, os.Chmod(s.DataDir, 0o700),
		os.RemoveAll(filepath.Join(s.DataDir, "postmaster.pid")), os.RemoveAll(s.socketPath()+".lock"))
	if err != nil {
		return err
	}
	s.session.Close()
	s.commitsWait, s.config.atStart = s.config.role.standbyNames() != "", s.config.latest
	postmaster, err := startPostmaster(s.OnExit, "-D", s.DataDir, "--config-file="+s.runFile(configFile))
	if err == nil {
		s.postmaster.Store(postmaster)
	}
	return err
}

func (s *Server) checkVersion() error {
	version, err := s.DataMajor()
	if err == nil && version != s.major {
		return fmt.Errorf("the data is of PostgreSQL %s but the image has %s; set spec.image to an image of %[1]s, or raise spec.version too", version, s.major)
	}
	return err
}

// Stop shuts down cleanly, and kills what is left after the deadline. It never waits for clients.
func (s *Server) Stop(deadline time.Duration) {
	s.session.Close()
	if s.Alive() && !s.postmaster.Load().signal(syscall.SIGINT, deadline) {
		s.Kill()
	}
}

// Kill ends every process of the server. Unlike a cancelled query, that acknowledges no waiting commit.
func (s *Server) Kill() {
	s.session.Close()
	if postmaster := s.postmaster.Load(); s.Alive() && !postmaster.signal(syscall.SIGQUIT, 200*time.Millisecond) {
		for !postmaster.signal(syscall.SIGKILL, time.Second) { // Only a hung disk delays it, and nothing is safe to do before.
		}
	}
}

// Checkpoint writes out dirty pages while the server still serves.
func (s *Server) Checkpoint(ctx context.Context) error { return s.session.Exec(ctx, "CHECKPOINT") }

// await repeats a query until it returns true. An error from the server ends the wait, unless it is one that passes.
func (s *Server) await(ctx context.Context, query string, args ...any) error {
	const cannotConnectNow, tooManyConnections = "57P03", "53300"
	return s.poll(ctx, func() (done bool, err error) {
		err = s.session.QueryRow(ctx, query, args...).Scan(&done)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow && refusal.Code != tooManyConnections {
			return false, refusal
		}
		return done, nil
	})
}

// poll repeats a check until it is done or fails, for as long as the server lives.
func (s *Server) poll(ctx context.Context, check func() (done bool, err error)) error {
	for pause := time.Millisecond; ; pause = min(pause*9/8+time.Millisecond, 100*time.Millisecond) {
		switch done, err := check(); {
		case done || err != nil:
			return err
		case !s.Alive():
			return s.postmaster.Load().failure()
		case ctx.Err() != nil:
			return ctx.Err()
		}
		time.Sleep(pause)
	}
}
