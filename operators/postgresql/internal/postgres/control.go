package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// Control is what the agent needs of the control file.
type Control struct {
	SystemID string
	// consistentAt is how far a standby must replay before its data makes sense.
	consistentAt protocol.LSN
	timeline     uint32
	limits       []limit
}

// limit is a setting that sizes shared memory, with PostgreSQL's default and the primary's last known value.
type limit struct {
	setting          string
	builtIn, primary int
}

// Control reads the control file.
func (l Layout) Control(ctx context.Context) (Control, error) {
	output, err := run(ctx, "pg_controldata", l.DataDir)
	if err != nil {
		return Control{}, err
	}
	fields := map[string]string{}
	for line := range strings.Lines(output) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = strings.TrimSpace(value)
	}
	control := Control{SystemID: fields["Database system identifier"]}
	control.consistentAt, err = protocol.ParseLSN(fields["Minimum recovery ending location"])
	_, timelineErr := fmt.Sscan(fields["Latest checkpoint's TimeLineID"], &control.timeline)
	err = errors.Join(err, timelineErr)
	for label, limit := range map[string]limit{
		"max_connections setting":      {setting: "max_connections", builtIn: 100},
		"max_worker_processes setting": {setting: "max_worker_processes", builtIn: 8},
		"max_prepared_xacts setting":   {setting: "max_prepared_transactions", builtIn: 0},
		"max_locks_per_xact setting":   {setting: "max_locks_per_transaction", builtIn: 64},
	} {
		var parseErr error
		limit.primary, parseErr = strconv.Atoi(fields[label])
		control.limits, err = append(control.limits, limit), errors.Join(err, parseErr)
	}
	return control, err
}
