package agent

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"windlass.dev/operators/kit/await"
	"windlass.dev/operators/postgresql/internal/contract"
)

// drainLimit is how long pooled transactions get to finish. All other pooled clients wait meanwhile.
const drainLimit = 3 * time.Second

// poolers are the streams that lead to a pooler, and whether each has let go of the server.
type poolers struct {
	mu       sync.Mutex
	released map[io.Reader]bool
}

// attach counts a stream in until it ends. A pooler uses only instances that it hears, so none is missed.
func (p *poolers) attach(stream io.Reader) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.released == nil {
		p.released = map[io.Reader]bool{}
	}
	p.released[stream] = false
	go func() {
		for open, said := true, make([]byte, 1); open; {
			_, err := io.ReadFull(stream, said)
			p.mu.Lock()
			if open = err == nil; open {
				p.released[stream] = said[0] == contract.Released
			} else {
				delete(p.released, stream)
			}
			p.mu.Unlock()
		}
	}()
}

func (p *poolers) forgetAnswers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for stream := range p.released {
		p.released[stream] = false
	}
}

func (p *poolers) busy() (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, released := range p.released {
		if !released {
			count++
		}
	}
	return count
}

// drain has the poolers let go of a server that is about to stop. The next announcement, of a stopped server, ends it.
func (a *agent) drain(ctx context.Context) {
	poolers := &a.outbox.poolers
	poolers.forgetAnswers()
	a.outbox.edit(func(status *contract.Status) { status.Draining = true })
	ctx, cancel := context.WithTimeout(ctx, drainLimit)
	defer cancel()
	for poolers.busy() > 0 {
		if !await.Pause(ctx, time.Millisecond) {
			slog.Warn("Stopping with pooled clients still at work", "poolers", poolers.busy())
			return
		}
	}
}
