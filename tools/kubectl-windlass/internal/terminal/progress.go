package terminal

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// reminder is the longest that a wait stays silent.
const reminder = 10 * time.Second

// Progress says what a wait is waiting for: when that changes, and again now and then.
type Progress struct {
	out   io.Writer
	began time.Time

	mu    sync.Mutex
	state string
	timer *time.Timer
}

// StartProgress starts the clock, and says the first state.
func StartProgress(out io.Writer, state string) *Progress {
	p := &Progress{out: out, began: time.Now()}
	p.timer = time.AfterFunc(reminder, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.print()
	})
	p.Set(state)
	return p
}

// Set says the state, if it is news.
func (p *Progress) Set(state string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if state != "" && state != p.state {
		p.state = state
		p.print()
	}
}

// Stop ends the reminders, and returns the last state.
func (p *Progress) Stop() (state string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
	state, p.state = p.state, ""
	return state
}

func (p *Progress) print() {
	if p.state != "" {
		fmt.Fprintf(p.out, "%5.1fs  %s\n", time.Since(p.began).Seconds(), Clean(p.state))
		p.timer.Reset(reminder)
	}
}
