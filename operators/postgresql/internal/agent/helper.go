package agent

import (
	"context"
	"encoding/json"
	"io"
	"strconv"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
)

// runArchiver runs one of the archiver's commands to its end. Orders go through a pipe, since they hold credentials.
func runArchiver[R contract.ArchiveReport | contract.RestoreReport](
	ctx context.Context, command string, layout postgres.Layout, orders io.Reader, hear func(R),
) error {
	program, err := contract.Program(contract.ArchiverProgram)
	if err != nil {
		return err
	}
	reports, output := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- postgres.Run(ctx, postgres.Streams{Input: orders, Output: output, Log: true},
			program, command, layout.DataDir, layout.RunDir, strconv.Itoa(layout.Port))
		_ = output.Close()
	}()
	for decoder := json.NewDecoder(reports); ; {
		var report R
		if decoder.Decode(&report) != nil {
			_ = reports.Close()
			return <-ended
		}
		hear(report)
	}
}
