package agent

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
)

// lastGoodParameters are the last that a server ran with: this instance's, or else its primary's.
func (a *agent) lastGoodParameters() map[string]string {
	if a.volume.Parameters != nil {
		return a.volume.Parameters
	}
	return a.inbox.peer(a.volume.Record.Primary.Instance).said.Accepted
}

func (a *agent) refuseParameters(cause error) {
	a.chores.refusal, a.chores.accepted = cause.Error(), a.lastGoodParameters()
	a.keepParameters(a.chores.accepted)
}

func (a *agent) keepParameters(parameters map[string]string) {
	if a.chores.hadData && !maps.Equal(a.volume.Parameters, parameters) {
		if err := a.volume.update(func(s *volumeState) { s.Parameters = parameters }); err != nil {
			slog.Warn("Could not keep the last good parameters", "error", err)
		}
	}
}

// fallBack refuses untried parameters that pass every check and yet keep the server from starting, as huge_pages can.
func (a *agent) fallBack(ctx context.Context) {
	c, err := &a.chores, a.server.RefusedToStart()
	if err == nil || c.refusal != "" {
		return
	}
	if lastGood := a.lastGoodParameters(); !maps.Equal(c.settings.Parameters, lastGood) {
		_ = a.server.SetParameters(ctx, lastGood, lastGood, c.settings.VolumeBytes) // They are taken either way.
		a.refuseParameters(fmt.Errorf("the server does not start with them: %w", err))
	}
}
