// Package inspect asks one instance how it is: its PostgreSQL with SQL, and its agent for the reasons.
package inspect

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	// A hung server shows within interval + timeout.
	interval = time.Second
	timeout  = 3 * time.Second
	// An instance that has just stopped serving, or has yet to, is asked more often for a while.
	eagerInterval = 100 * time.Millisecond
	eagerPeriod   = 15 * time.Second
)

// Target is one pod, and how to log in to it.
type Target struct {
	Namespace, Pod string
	Address        contract.Address
	// ServerName is the name in its certificate, and User the applications' role.
	ServerName, User            string
	AuthorityCert, AuthorityKey string
}

// Result is what an instance answered. Activity aside, it changes only when something of note has.
type Result struct {
	// Agent is zero if the agent did not answer.
	Agent Agent
	// SQL is zero, and SQLError says why, if no query was answered.
	SQL      SQL
	SQLError string
	// Hung is set if the pod took the connection but not the query, or its agent says so.
	Hung bool
	// Activity is nil if it is not known.
	Activity *Activity

	eager bool
}

// Agent is the part of an agent's status that the operator uses.
type Agent struct {
	Member  protocol.Member
	HasData bool
	// Unfit says that its data cannot take part in the open election.
	Unfit bool
	// Stopped says that no PostgreSQL runs.
	Stopped bool
	// Epoch is that of its record. Leads says that it runs as the primary of that epoch.
	Epoch                                  int64
	Leads, Serving, PendingRestart, Raised bool
	Activity, Failure, Refusal, Settings   string
	Upkeep                                 string
	Archive                                contract.ArchiveReport
	Disk                                   contract.Disk
	// Full says that its volume has too little room for PostgreSQL to start.
	Full    bool
	Restore contract.RestoreReport
}

// Probes runs the checks of all servers.
type Probes = probe.Set[Target, Result]

// NewProbes returns probes that reach pods through open.
func NewProbes(open reach.Opener) *Probes {
	return probe.NewSet(probe.Config[Target, Result]{
		New:     func(target Target) probe.Checker[Result] { return newChecker(target, open) },
		Timeout: timeout,
		Interval: func(result Result) time.Duration {
			if result.eager {
				return eagerInterval
			}
			return interval
		},
		Differs: func(announced, latest Result) bool {
			announced.Activity = latest.Activity
			return announced != latest
		},
	})
}

type checker struct {
	Target
	open       reach.Opener
	tls        *tls.Config
	renewAt    time.Time
	session    postgres.Session
	releaseSQL func()

	lastServing, reconfigured time.Time
	settings                  string
	sampled                   sample
}

func newChecker(target Target, open reach.Opener) *checker {
	c := &checker{Target: target, open: open, releaseSQL: func() {}, lastServing: time.Now()}
	c.session.Connect = c.connect
	return c
}

func (c *checker) Check(ctx context.Context) (result Result) {
	var status contract.Status
	err := c.renewCertificate()
	if err == nil {
		status, err = c.askAgent(ctx)
	}
	if err == nil {
		result.Agent = Agent{
			Member: status.Member, HasData: status.Data != protocol.NoData, Epoch: status.Record.Epoch,
			Unfit:   status.Vote.Incomplete || status.Record.Electing && status.Vote.Epoch == 0 && status.Failure != "",
			Stopped: status.Server.Mode == protocol.Stopped,
			Leads:   status.Leads(status.Record.Epoch), Serving: status.Serving, PendingRestart: status.PendingRestart,
			Activity: status.Activity, Failure: status.Failure, Refusal: status.Refusal, Settings: status.Settings,
			Archive: status.Archive, Restore: status.Restore, Disk: status.Disk, Full: status.Full, Raised: status.Raised, Upkeep: status.Upkeep,
		}
		switch {
		case status.Server.Hung >= protocol.HangLimit:
			err = context.DeadlineExceeded
		case status.Server.Mode != protocol.Standby && !result.Agent.Leads:
			err = errNotRunning // The operator's role may not exist yet, and each try would be a line in the server's log.
		default:
			if result.SQL, err = c.query(ctx); err == nil {
				result.Activity = c.sampled.activity
			}
		}
	}
	if err != nil {
		result.SQL, result.Hung = SQL{}, ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)
		result.SQLError = explain(err, result.Hung)
	} else if result.Agent.Serving {
		c.lastServing = time.Now()
	}
	if result.Agent.Restore.Activity != "" {
		c.lastServing = time.Now() // It is about to serve.
	}
	if result.Agent.Settings != c.settings {
		c.settings, c.reconfigured = result.Agent.Settings, time.Now()
	}
	result.eager = (err != nil || !result.Agent.Serving || result.Agent.Settings == "") && time.Since(c.lastServing) < eagerPeriod ||
		(result.Agent.PendingRestart || result.Agent.Raised) && time.Since(c.reconfigured) < eagerPeriod
	job := result.Agent.Archive.Job
	result.eager = result.eager || job.Token != "" && !job.Ended()
	return result
}

var errNotRunning = errors.New("PostgreSQL is not running")

// explain leaves out addresses and ports, which would make each failure look like a new one.
func explain(err error, hung bool) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Message
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate.Error()
	}
	switch {
	case hung:
		return "it does not answer"
	case errors.Is(err, errNotRunning):
		return err.Error()
	}
	return "it takes no connection"
}

func (c *checker) renewCertificate() (err error) {
	now := time.Now()
	if now.Before(c.renewAt) {
		return nil
	}
	if c.tls, err = contract.OperatorTLS(pki.Pair{Cert: []byte(c.AuthorityCert), Key: []byte(c.AuthorityKey)}, c.ServerName); err == nil {
		c.renewAt = now.Add(24 * time.Hour)
	}
	return err
}

func (c *checker) askAgent(ctx context.Context) (status contract.Status, err error) {
	address, release, err := c.open(ctx, c.port(c.Address.AgentPort))
	if err != nil {
		return status, err
	}
	defer release()
	conn, err := (&tls.Dialer{Config: c.tls}).DialContext(ctx, "tcp", address)
	if err != nil {
		return status, err
	}
	defer conn.Close()
	deadline, _ := ctx.Deadline()
	err = errors.Join(conn.SetDeadline(deadline), json.NewDecoder(conn).Decode(&status))
	return status, err
}

func (c *checker) port(number int) reach.Port {
	return reach.Port{Namespace: c.Namespace, Pod: c.Pod, IP: c.Address.IP, Number: number}
}

func (c *checker) Close() {
	c.session.Close()
	c.releaseSQL()
}
