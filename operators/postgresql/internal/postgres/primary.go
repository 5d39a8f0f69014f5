package postgres

import (
	"context"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// Enforce makes commits wait for a rule, and returns the end of a WAL record that it wrote afterwards.
func (s *Server) Enforce(ctx context.Context, rule protocol.CommitRule) (barrier protocol.LSN, err error) {
	s.config.role.commit = rule
	s.commitsWait = s.commitsWait && rule.Quorum > 0
	if err := s.Reload(ctx); err != nil {
		return 0, err
	}
	if rule.Quorum > 0 && !s.commitsWait {
		// Backends wait for nobody until the checkpointer has reread the configuration, which it does before a checkpoint.
		if err := s.Checkpoint(ctx); err != nil {
			return 0, err
		}
		s.commitsWait = true
	}
	err = s.session.QueryRow(ctx, "SELECT (pg_logical_emit_message(false, 'windlass', '', flush => true) - '0/0')::bigint").Scan(&barrier)
	return barrier, err
}

// Admit lets applications log in.
func (s *Server) Admit(ctx context.Context) error {
	s.config.role.admitClients = true
	return s.Reload(ctx)
}

// Dismiss refuses applications' logins and ends their sessions. A terminated backend sends its client no
// acknowledgement of a commit that was waiting, whereas a cancelled one would.
func (s *Server) Dismiss(ctx context.Context) error {
	s.config.role.admitClients = false
	if err := s.Reload(ctx); err != nil {
		return err
	}
	return s.session.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND client_addr IS NOT NULL AND usename NOT IN ($1, $2)`,
		contract.OperatorRole, contract.ReplicationRole)
}
