package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// detachLimit is how long a standby may take to prove that it receives nothing, before it is killed instead.
const detachLimit = 2 * time.Second

// Source is a primary, as one standby dials it.
type Source struct {
	contract.Address
	// Host is the name in its certificate.
	Host string
	Self protocol.Member
}

// ApplicationName is a member's name in synchronous_standby_names. It includes the volume,
// so that an instance that lost its data cannot acknowledge for the copy that it was.
func ApplicationName(member protocol.Member) string {
	return fmt.Sprintf("windlass_%d_%s", member.Instance, member.Volume)
}

func memberNamed(applicationName string) (member protocol.Member, ok bool) {
	_, err := fmt.Sscanf(applicationName, "windlass_%d_%s", &member.Instance, &member.Volume)
	return member, err == nil
}

// toolConninfo lacks the member's name, lest pg_basebackup's WAL stream count towards the quorum.
func (s *Server) toolConninfo(source Source) string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	return fmt.Sprintf("hostaddr=%s port=%d host=%s user=%s dbname=postgres sslmode=verify-full gssencmode=disable "+
		"sslrootcert='%s' sslcert='%s' sslkey='%s' connect_timeout=5 keepalives_idle=2 keepalives_interval=1 keepalives_count=5",
		source.IP, source.PostgresPort, source.Host, contract.ReplicationRole,
		quote(s.runFile(authorityFile)), quote(s.runFile(certFile)), quote(s.runFile(keyFile)))
}

func (s *Server) conninfo(source Source) string {
	return s.toolConninfo(source) + " tcp_user_timeout=5000 options='-c wal_sender_timeout=5s' application_name=" + ApplicationName(source.Self)
}

// Follow makes the server a standby of source. It does not wait for a stopped server to answer.
func (s *Server) Follow(ctx context.Context, source Source, admitClients bool) error {
	following := role{standby: true, source: &source, admitClients: admitClients}
	if !s.Alive() {
		return s.startStandby(ctx, following)
	}
	s.config.role = following
	return s.Reload(ctx)
}

// Fence makes sure that the server receives and acknowledges no more WAL, and then returns what it holds.
// A standby that answers stays up, so that it needs no recovery if it is elected.
func (s *Server) Fence(ctx context.Context, answers bool) (end protocol.Position, incomplete bool, err error) {
	if !answers {
		s.Kill()
	} else if err := s.detach(ctx); err != nil {
		slog.Warn("Killing the standby, since it did not show that it had stopped receiving", "error", err)
		s.Kill()
	}
	if err := s.checkVersion(); err != nil {
		return end, false, err
	}
	if end, err = s.WAL().End(); err != nil {
		return end, false, err
	}
	abandoned, err := s.WAL().HistoriesAfter(end.Timeline)
	if len(abandoned) > 0 {
		s.Kill() // It is heading for a timeline that it never reached, and only a restart changes that.
	}
	if err != nil || s.Alive() {
		return end, false, err
	}
	control, err := s.Control(ctx)
	return end, control.consistentAt > end.LSN, err
}

// detach returns once no WAL receiver exists and none can start. A missing receiver alone proves nothing: the startup
// process starts one whenever it likes until it has reread the configuration. It is bound to have done so, or to do
// so first, if it sleeps between retries or has replayed further records since the signal.
func (s *Server) detach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, detachLimit)
	defer cancel()
	s.config.role.source = nil
	if err := s.Reload(ctx); err != nil {
		return err
	}
	var previous string
	for advances, reread := -1, false; ; time.Sleep(2 * time.Millisecond) {
		var receiver int
		var sleeping bool
		var replayed string
		err := s.session.QueryRow(ctx, `
			SELECT (SELECT coalesce(max(pid), 0) FROM pg_stat_activity WHERE backend_type = 'walreceiver'),
			       EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'startup' AND wait_event = 'RecoveryRetrieveRetryInterval'),
			       pg_last_wal_replay_lsn()::text`).Scan(&receiver, &sleeping, &replayed)
		if err != nil {
			return err
		}
		if receiver != 0 {
			// The startup process stops it only once it has run out of WAL to replay.
			_ = syscall.Kill(receiver, syscall.SIGTERM)
		} else if reread {
			return nil
		}
		if replayed != previous {
			advances++
		}
		previous, reread = replayed, reread || sleeping || advances >= 2
	}
}

// ErrShortWAL says that a promotion ended recovery before the position that the member voted with.
var ErrShortWAL = errors.New("recovery ended before the end of its WAL, so the data is damaged")

// Promote makes a fenced server the primary of the given timeline, closed to clients.
func (s *Server) Promote(ctx context.Context, fork protocol.Fork, rule protocol.CommitRule) error {
	if s.Alive() {
		// Readers would hold replay up, and belong on a standby anyway.
		s.config.role.commit = rule
		if err := s.Dismiss(ctx); err != nil {
			return err
		}
	} else if err := s.startStandby(ctx, role{commit: rule, timeline: fork.From.Timeline}); err != nil {
		return err
	}
	if err := s.WAL().SkipTo(fork.Timeline); err != nil {
		return err
	}
	if err := s.requestPromotion(ctx); err != nil {
		return err
	}
	if err := s.await(ctx, "SELECT NOT pg_is_in_recovery()"); err != nil {
		return err
	}
	s.config.role.standby = false
	from, known, err := s.WAL().Fork(fork.Timeline)
	switch {
	case err != nil:
		return err
	case known && from.Compare(fork.From) < 0:
		return ErrShortWAL
	case from != fork.From:
		return fmt.Errorf("the promotion did not start timeline %d at %v", fork.Timeline, fork.From)
	}
	return nil
}

// requestPromotion uses no SQL. A standby that starts amid a transaction with many subtransactions answers no query
// until it gets more WAL, which a fenced one never does.
func (s *Server) requestPromotion(ctx context.Context) error {
	// A postmaster that does not listen yet would remove the file, or die of the signal.
	if err := s.poll(ctx, func() (bool, error) { return s.Ping(ctx) == nil, nil }); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.DataDir, "promote"), nil, 0o600); err != nil {
		return err
	}
	return s.postmaster.Load().command.Process.Signal(syscall.SIGUSR1)
}
