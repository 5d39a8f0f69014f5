// Package restore makes a new server's data directory from an archive or from a live server.
package restore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/archive"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// Run fills the layout's data directory as the order from the agent says, and answers with reports. The last has the
// result. The caller syncs the files, or removes them.
func Run(ctx context.Context, layout postgres.Layout, orders io.Reader, reports io.Writer) error {
	r := &restore{layout: layout, workDir: filepath.Join(filepath.Dir(layout.DataDir), "restore"), reports: json.NewEncoder(reports)}
	r.orders = json.NewDecoder(orders)
	if err := r.orders.Decode(&r.RestoreOrder); err != nil {
		return err
	}
	defer os.RemoveAll(r.workDir)
	err := r.run(ctx)
	result := contract.RestoreReport{Origin: r.origin}
	if mismatch, ok := errors.AsType[majorError](err); ok {
		result = contract.RestoreReport{Failure: err.Error(), NeedsMajor: int32(mismatch)}
	} else if err != nil {
		result = contract.RestoreReport{Failure: err.Error()}
	}
	return r.reports.Encode(result)
}

type restore struct {
	contract.RestoreOrder
	layout  postgres.Layout
	workDir string
	server  *postgres.Server
	origin  protocol.Origin

	orders   *json.Decoder
	reports  *json.Encoder
	activity string
}

type majorError int32

func (e majorError) Error() string {
	return fmt.Sprintf("the backup is of PostgreSQL %d; remove spec.version and spec.image, or give them that version", e)
}

func (r *restore) say(format string, args ...any) {
	if activity := fmt.Sprintf(format, args...); activity != r.activity {
		r.activity = activity
		_ = r.reports.Encode(contract.RestoreReport{Activity: activity}) // The result's write will fail too.
	}
}

func (r *restore) run(ctx context.Context) (err error) {
	r.origin.Digest = r.Digest
	if r.server, err = postgres.NewServer(ctx, r.layout); err != nil {
		return err
	}
	_ = r.server.SetParameters(ctx, r.Parameters, nil, r.VolumeBytes) // The agent reports a refusal.
	if err := errors.Join(os.RemoveAll(r.workDir), os.Mkdir(r.workDir, 0o700)); err != nil {
		return err
	}
	if r.Clone != nil {
		err = r.fromServer(ctx)
	} else {
		err = r.fromArchive(ctx)
	}
	if err != nil {
		return err
	}
	return r.server.Reidentify(ctx)
}

func (r *restore) fromServer(ctx context.Context) error {
	r.say("copying %s", r.Clone.Host)
	r.server.SetCredentials(r.Clone.Authority, pki.Pair{Cert: r.Clone.Cert, Key: r.Clone.Key})
	if err := r.server.CopyLive(ctx, postgres.Source{Address: r.Clone.Address, Host: r.Clone.Host}); err != nil {
		return err
	}
	r.origin.User, r.origin.Time = r.Clone.User, time.Now().UnixMicro()
	r.say("replaying WAL")
	return r.server.Recover(ctx, postgres.Recovery{Command: "false"})
}

func (r *restore) renewCredentials(ctx context.Context, folder archive.Folder) {
	for {
		var order contract.RestoreOrder
		if r.orders.Decode(&order) != nil {
			return
		}
		_ = folder.Reopen(ctx, *order.Repository) // Incomplete ones leave the old in use.
	}
}

func (r *restore) fromArchive(ctx context.Context) error {
	r.say("reading %s", r.Repository.URL)
	folder, err := archive.Open(ctx, *r.Repository)
	if err != nil {
		return err
	}
	go r.renewCredentials(ctx, folder)
	source, err := chooseSource(ctx, folder.Patient(), r.Restore)
	if err != nil {
		return err
	}
	if strconv.Itoa(int(source.head.Major)) != r.server.Major() {
		return majorError(source.head.Major)
	}
	goal := goal{backup: r.Backup}
	if r.TargetLSN != "" {
		goal.lsn, err = protocol.ParseLSN(r.TargetLSN)
		goal.hasLSN = true
	} else if r.TargetTime != "" {
		goal.time, err = r.readTime(ctx, r.TargetTime)
	}
	if err != nil {
		return fmt.Errorf("%w. %s", err, source.describe())
	}
	plan, err := source.plan(goal)
	if err != nil {
		return err
	}
	if goal.namesOnlyBackup() && goal.backup != plan.base().ID {
		if err := source.checkNewest(ctx, plan.base()); err != nil {
			return err
		}
	}
	r.origin.User, r.origin.History, r.origin.Backup = source.head.User, source.ID, plan.base().ID
	if !plan.time.IsZero() {
		r.origin.Time = plan.time.UnixMicro()
	}
	if err := r.unpackChain(ctx, source.History, plan.chain); err != nil {
		return err
	}
	return r.replay(ctx, source, plan)
}
