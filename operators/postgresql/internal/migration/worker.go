package migration

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/postgresql/internal/connect"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	lookTimeout = 15 * time.Second
	// The pauses between looks at a history, which a restore or a person can change.
	whenReady, whenStalled, whenWaiting = time.Minute, 3 * time.Second, time.Second
)

// target is what a worker lives for. The files, the password and the authority are no part of it: changing them interrupts nothing.
type target struct {
	key       types.NamespacedName
	migration types.UID
	address   contract.Address
}

// order is what a Migration asks for now.
type order struct {
	migration                 types.UID
	server                    *databasev1.Postgresql
	primary                   connect.Primary
	address                   contract.Address
	database, history, digest string
	files                     []file
}

// worker applies one file in each round, so that the status follows.
type worker struct {
	*reconciler
	target
	// announced is the file that the last report named as the next. failed is that file's failure, for as long as it stands.
	announced file
	digest    string
	failed    *failure
	// backoff is the least pause after this round.
	backoff time.Duration
}

func newWorkers(r *reconciler) *probe.Set[target, report] {
	return probe.NewSet(probe.Config[target, report]{
		New:      func(t target) probe.Checker[report] { return &worker{reconciler: r, target: t} },
		Timeout:  math.MaxInt64, // An index takes as long as it takes.
		Interval: func(r report) time.Duration { return r.pause },
		Differs: func(a, b report) bool {
			same := equality.Semantic.DeepEqual
			return a.digest != b.digest || !same(a.progress, b.progress) || !same(a.problem, b.problem)
		},
	})
}

func (w *worker) Close() {}

func (w *worker) Check(ctx context.Context) report {
	stored, _ := w.orders.Load(w.key)
	o, _ := stored.(*order)
	if o == nil || o.migration != w.migration {
		return report{pause: whenReady}
	}
	if w.digest != o.digest {
		w.digest, w.announced, w.failed = o.digest, file{}, nil
	}
	w.backoff = 0
	progress, next, err := w.round(ctx, o)
	if next != nil && err == nil {
		return report{digest: o.digest, progress: progress, problem: &outcome.Problem{Reason: reasonApplying, Message: "applying " + next.name}}
	}
	result := explain(o, err)
	result.digest, result.progress, result.pause = o.digest, progress, max(result.pause, w.backoff)
	if result.problem != nil && result.problem.Reason == reasonUnreachable {
		ctrl.Log.V(1).Info("Could not migrate", "migration", w.key, "error", err)
	}
	return result
}

func (w *worker) round(ctx context.Context, o *order) (*databasev1.MigrationProgress, *file, error) {
	limited, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	session, err := w.logIn(limited, o)
	if err != nil {
		return nil, nil, err
	}
	defer session.Close()
	progress, next, err := look(limited, session, o)
	switch {
	case next == nil || *next != w.announced:
	case w.failed != nil:
		return progress, nil, w.failed
	default:
		applyErr := w.try(ctx, session, o, *next)
		if failed, ok := errors.AsType[*failure](applyErr); ok && !failed.passes() {
			w.failed = failed
		}
		// Only the history knows whether a commit that got no answer happened, and whether a failure left a mark.
		limited, cancel := context.WithTimeout(ctx, lookTimeout)
		defer cancel()
		if progress, next, err = look(limited, session, o); next != nil && *next == w.announced {
			err = applyErr
		}
	}
	if next != nil && *next != w.announced {
		w.announced, w.failed = *next, nil
	} else if next == nil && progress != nil {
		w.announced, w.failed = file{}, nil
		w.strikes.Delete(w.key)
	}
	return progress, next, err
}

// try applies a file, unless it has ended too many sessions.
func (w *worker) try(ctx context.Context, session *connect.Session, o *order, f file) error {
	stored, _ := w.strikes.Load(w.key)
	s, _ := stored.(strikes)
	if current := (subject{o.migration, o.digest, f.name}); s.subject != current {
		s = strikes{subject: current}
	}
	if s.verdict != nil {
		return s.verdict
	}
	limited, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	var process time.Time
	var readOnly bool
	const state = "SELECT pg_catalog.pg_postmaster_start_time(), pg_catalog.current_setting('transaction_read_only')::boolean"
	if err := session.QueryRow(limited, state).Scan(&process, &readOnly); err != nil {
		return err
	}
	err := apply(ctx, session.Config(), o.history, f)
	if readOnly || ctx.Err() != nil {
		return err // The file is not to blame.
	}
	s, w.backoff = s.after(f, process, err)
	if w.strikes.Store(w.key, s); s.verdict != nil {
		return s.verdict
	}
	return err
}

// look plans from the history as it is now.
func look(ctx context.Context, session *connect.Session, o *order) (*databasev1.MigrationProgress, *file, error) {
	tx, err := session.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return nil, nil, err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // It wrote nothing.
	// The mark of a file that is still running is not dirt.
	var quiet bool
	if err := tx.QueryRow(ctx, "SELECT pg_catalog.pg_try_advisory_xact_lock_shared($1)", int64(lockID)).Scan(&quiet); err != nil {
		return nil, nil, err
	}
	history, err := readHistory(ctx, session.Conn, o.history)
	if err != nil {
		return nil, nil, err
	}
	progress, next, err := plan(o.files, history)
	if _, dirty := errors.AsType[*failure](err); dirty && !quiet && history[len(history)-1].Failure == "" {
		err = errLocked
	}
	return &progress, next, err
}
