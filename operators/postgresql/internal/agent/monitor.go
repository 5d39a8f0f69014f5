package agent

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	checkTimeout = 5 * time.Second
	pingInterval = 500 * time.Millisecond
	diskInterval = 2 * time.Second
	// slowAnswer is not yet a hang. A busy disk gets longer, since one sync can queue behind a whole checkpoint.
	slowAnswer = time.Second
	slowDisk   = 10 * time.Second
	// After an action the server is watched closely for a while, since the next step usually waits on it.
	hurriedInterval = 10 * time.Millisecond
	hurriedPeriod   = time.Second
)

// The things whose answers a monitor waits for.
const (
	queryCheck = iota
	pingCheck
	diskCheck
	checks
)

// monitor watches the server from goroutines of its own, so that it sees a hang that the agent is stuck in.
type monitor struct {
	server *postgres.Server
	inbox  *inbox
	poke   chan struct{}

	mu       sync.Mutex
	observed protocol.Server
	// validFrom voids the observations of an earlier process or role.
	validFrom, hurriedUntil time.Duration
	// waitingSince is when each check began to go unanswered.
	waitingSince [checks]time.Duration
}

func newMonitor(server *postgres.Server, inbox *inbox) *monitor {
	return &monitor{server: server, inbox: inbox, poke: make(chan struct{}, 1)}
}

func (m *monitor) start(ctx context.Context, volumeDir string) {
	go m.query(ctx)
	go func() {
		for await.Pause(ctx, pingInterval) {
			m.check(ctx, pingCheck, m.server.Ping)
		}
	}()
	go func() {
		for await.Pause(ctx, diskInterval) {
			m.check(ctx, diskCheck, func(context.Context) error { return touchDisk(volumeDir) })
		}
	}()
}

func (m *monitor) query(ctx context.Context) {
	session := m.server.NewSession()
	defer session.Close()
	for ctx.Err() == nil {
		began := m.inbox.now()
		m.check(ctx, queryCheck, func(ctx context.Context) error {
			observed, err := session.Observe(ctx)
			m.mu.Lock()
			defer m.mu.Unlock()
			if err == nil && began > m.validFrom {
				m.observed = observed
				m.inbox.wake()
			}
			return err
		})
		interval := protocol.HeartbeatInterval
		m.mu.Lock()
		if began < m.hurriedUntil {
			interval = hurriedInterval
		}
		m.mu.Unlock()
		select {
		case <-m.poke:
		case <-time.After(interval):
		}
	}
}

// check runs one check while a server exists. Any answer will do, even "too many clients": only silence is a hang.
func (m *monitor) check(ctx context.Context, which int, ask func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	now := m.inbox.now()
	m.mu.Lock()
	if m.waitingSince[which] == 0 {
		m.waitingSince[which] = now
	}
	m.mu.Unlock()
	if !m.server.Alive() || ask(ctx) == nil || ctx.Err() == nil {
		m.mu.Lock()
		m.waitingSince[which] = 0
		m.mu.Unlock()
	}
}

// touchDisk is a real write that adds nothing to the WAL.
func touchDisk(volumeDir string) error {
	file, err := os.OpenFile(filepath.Join(volumeDir, "heartbeat"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(time.Now().UTC().Format(time.RFC3339))
	return errors.Join(err, file.Sync(), file.Close())
}

// hung returns how long the server has been failing to answer, or 0.
func (m *monitor) hung() (longest time.Duration) {
	now := m.inbox.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	for which, since := range m.waitingSince {
		if which == diskCheck && since > 0 {
			since += slowDisk
		}
		if since > 0 && now-since > slowAnswer {
			longest = max(longest, now-since)
		}
	}
	return longest.Truncate(tick)
}

func (m *monitor) latest() protocol.Server {
	hung := m.hung()
	m.mu.Lock()
	defer m.mu.Unlock()
	server := m.observed
	server.Hung = hung
	return server
}

func (m *monitor) forget() {
	now := m.inbox.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.observed, m.validFrom = protocol.Server{}, now
}

func (m *monitor) hurry() {
	now := m.inbox.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hurriedUntil = now + hurriedPeriod
	select {
	case m.poke <- struct{}{}:
	default:
	}
}
