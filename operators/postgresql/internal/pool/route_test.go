package pool

import (
	"testing"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
)

func TestOnlyALongSilenceOrAHangGivesAServerUp(t *testing.T) {
	var well, hung instance
	hung.Server.Hung = protocol.HangLimit
	alive, now := liveness{}, time.Now()
	for i, step := range []struct {
		after time.Duration
		heard []instance
		want  int
	}{
		{0, []instance{well}, 1}, {2 * time.Millisecond, nil, 1}, {silenceLimit, nil, 0}, {0, []instance{well}, 1}, {0, []instance{hung}, 0},
	} {
		now = now.Add(step.after)
		if alive.update(step.heard, now); len(alive) != step.want {
			t.Errorf("step %d left %v", i, alive)
		}
	}
}
