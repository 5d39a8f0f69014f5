package agent

import (
	"errors"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	firstRetry = 25 * time.Millisecond
	lastRetry  = 3 * time.Second
)

// retries spaces out the attempts at each kind of action, and holds no other kind back.
type retries struct {
	delay, notBefore map[protocol.Kind]time.Duration
	// failure is the last error, of the kind failed.
	failure string
	failed  protocol.Kind
}

func (r *retries) fail(kind protocol.Kind, err error, now time.Duration) {
	if r.delay == nil {
		r.delay, r.notBefore = map[protocol.Kind]time.Duration{}, map[protocol.Kind]time.Duration{}
	}
	if errors.Is(err, errSuperseded) {
		r.notBefore[kind] = now + firstRetry // Losing a race is no fault.
		return
	}
	r.delay[kind] = min(max(2*r.delay[kind], firstRetry), lastRetry)
	if kind != protocol.Publish { // The protocol spaces those out itself, to do other things in between.
		r.notBefore[kind] = now + r.delay[kind]
	}
	r.failure, r.failed = err.Error(), kind
}

func (r *retries) succeed(kind protocol.Kind) {
	if kind == protocol.Follow {
		return // It only starts a process, which may end a moment later.
	}
	delete(r.delay, kind)
	if r.failed == kind {
		r.failure = ""
	}
}

func (r *retries) tooSoon(kind protocol.Kind, now time.Duration) bool { return now < r.notBefore[kind] }
