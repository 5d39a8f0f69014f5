package migration

import (
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
)

const reasonApplying, reasonUnreachable = "Applying", "Unreachable"

// report is how a database compares with the order of a digest.
type report struct {
	digest   string
	progress *databasev1.MigrationProgress
	failure  *databasev1.MigrationFailure
	// problem is nil once every file is applied.
	problem *outcome.Problem
	pause   time.Duration
}

// explain puts an error in words that stay the same from one try to the next.
func explain(o *order, err error) report {
	failed, located := errors.AsType[*failure](err)
	server, answered := errors.AsType[*pgconn.PgError](err)
	problem, worded := errors.AsType[*outcome.Problem](err)
	result := report{pause: whenStalled}
	switch {
	case err == nil:
		return report{pause: whenReady}
	case located && failed.Dirty:
		row := " WHERE history = '" + o.history + "' AND dirty"
		problem = &outcome.Problem{Stalled: true, Reason: "Dirty", Message: failed.Error() + "; the file may be partly applied. Undo it and run: DELETE FROM " +
			historyTable + row + "; or finish it and run: UPDATE " + historyTable + " SET dirty = false" + row}
		result.failure = &failed.MigrationFailure
	case located && failed.passes():
		problem = &outcome.Problem{Reason: "Retrying", Message: failed.Error() + "; the file was rolled back, and is tried again"}
	case located:
		problem = &outcome.Problem{Stalled: true, Reason: "Failed", Message: failed.Error() + "; nothing of the file is applied. Correct it, or change the annotation " + databasev1.RetryAnnotation}
		result.failure = &failed.MigrationFailure
	case worded:
	case answered:
		problem = &outcome.Problem{Reason: "Retrying", Message: describe(server)}
	default:
		problem = &outcome.Problem{Reason: reasonUnreachable, Message: "the primary of Postgresql " + o.server.Name + " does not answer; see its status"}
	}
	if result.problem = problem; !problem.Stalled && !located {
		result.pause = whenWaiting
	}
	return result
}
