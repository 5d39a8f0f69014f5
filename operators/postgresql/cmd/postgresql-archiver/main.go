// Command postgresql-archiver does a database pod's work with buckets. The agent starts it, writes orders to it and
// reads its reports: "archive" ships WAL and takes backups, and "restore" fills a new data directory.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"

	"windlass.dev/operators/postgresql/internal/archiver"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/restore"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	// Its heap is a few large buffers, so collecting often costs little, and the memory is the database's.
	debug.SetGCPercent(20)
	if err := run(os.Args[1:]); err != nil {
		slog.Error("The archiver stopped", "error", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	if len(args) != 4 || args[0] != "archive" && args[0] != "restore" {
		return errors.New("usage: postgresql-archiver archive|restore DATA_DIR RUN_DIR PORT")
	}
	layout := postgres.Layout{DataDir: args[1], RunDir: args[2]}
	if layout.Port, err = strconv.Atoi(args[3]); err != nil {
		return err
	}
	if args[0] == "restore" {
		return restore.Run(context.Background(), layout, os.Stdin, os.Stdout)
	}
	return archiver.Run(context.Background(), layout, os.Stdin, os.Stdout)
}
