package migration

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const maxStrikes = 3

// strikes tell a file that ends its own session from one that met a restart. They outlive a worker,
// since a crash may bring a failover.
type strikes struct {
	subject
	// process is when the primary of the last try started, and losses counts the tries that it ended.
	process         time.Time
	losses, crashes int
	verdict         *failure
}

type subject struct {
	migration    types.UID
	digest, file string
}

// after counts the result of a try, and returns the pause that it calls for.
func (s strikes) after(f file, process time.Time, err error) (strikes, time.Duration) {
	if !process.Equal(s.process) {
		s.process, s.losses = process, 0
	}
	failed, located := errors.AsType[*failure](err)
	lost, unanswered := errors.AsType[*lostSession](err)
	switch {
	case unanswered && !errors.Is(err, context.Canceled):
		failed = newFailure(f, lost.line, "the session ended without an answer, as when the server crashes")
		s.losses, s.crashes = s.losses+1, s.crashes+1
	case !located || failed.server == nil:
		return s, 0
	case failed.server.Code == "57P02":
		s.losses, s.crashes = s.losses+1, s.crashes+1
	case failed.server.Code == "57P01" || failed.server.Code == "25006":
		s.losses, s.crashes = s.losses+1, 0
	default:
		s.crashes = 0
		return s, 0
	}
	count := max(s.losses, s.crashes)
	if count >= maxStrikes {
		s.verdict = newFailure(f, int(failed.Line), fmt.Sprintf("%s, on each of %d tries", failed.Message, count))
		return s, 0
	}
	return s, whenStalled << (count - 1)
}
