package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"reflect"
	"time"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// restoring is the state of a restore that takes the place of initdb.
type restoring struct {
	// order is nil unless the spec asks for one.
	order   *contract.Restore
	encoded []byte
	report  contract.RestoreReport
	retryAt time.Time
}

func (r *restoring) takeUp(encoded []byte) {
	if bytes.Equal(encoded, r.encoded) {
		return
	}
	*r = restoring{encoded: encoded}
	if len(encoded) > 0 {
		r.order = &contract.Restore{}
		_ = json.Unmarshal(encoded, r.order) // One that cannot be read has no source, and waits.
	}
}

func (r *restoring) founder() int {
	if r.order == nil {
		return 0
	}
	return r.order.Instance
}

// holdsBack reports whether the data is to be restored, but not now.
func (r *restoring) holdsBack() bool {
	return r.order != nil && (r.order.Repository == nil && r.order.Clone == nil || time.Now().Before(r.retryAt))
}

// initialize creates a new server's data.
func (a *agent) initialize(ctx context.Context) error {
	if err := a.volume.update(func(s *volumeState) { s.Unclaimed, s.Origin = true, protocol.Origin{} }); err != nil {
		return err
	}
	r := &a.restoring
	if r.order == nil {
		return a.server.Initialize(ctx)
	}
	input, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	defer orders.Close()
	var sent []byte
	first, began := *r.order, time.Now()
	order := contract.RestoreOrder{Parameters: a.chores.settings.Parameters, VolumeBytes: a.chores.settings.VolumeBytes}
	// This sends the order, and again with any new credentials. Another change starts the restore over.
	ctx, cancel := cancelWhen(ctx, func() bool {
		var latest contract.Restore
		encoded := a.inbox.secret.Load().restore
		if sent != nil && bytes.Equal(encoded, sent) {
			return false
		}
		if json.Unmarshal(encoded, &latest) != nil || !sameButForCredentials(first, latest) {
			return true
		}
		order.Restore, sent = latest, encoded
		_, err := orders.Write(contract.Encode(order))
		return err != nil
	})
	defer cancel()
	err = a.server.Create(func(staging string) error { return a.restoreInto(ctx, staging, input) })
	if err != nil && ctx.Err() == nil {
		// Another try may fetch the whole backup again. A change to the order or the settings starts one at once.
		r.report.Failure, r.retryAt = err.Error(), time.Now().Add(min(max(10*time.Second, 10*time.Since(began)), 30*time.Minute))
	}
	if err != nil {
		return err
	}
	return a.volume.update(func(s *volumeState) { s.Origin.Duration = time.Since(began) })
}

func sameButForCredentials(a, b contract.Restore) bool {
	if a.Repository != nil && b.Repository != nil && a.Repository.SameButForCredentials(*b.Repository) {
		a.Repository = b.Repository
	}
	return reflect.DeepEqual(a, b)
}

func (a *agent) restoreInto(ctx context.Context, staging string, orders io.Reader) error {
	r, layout := &a.restoring, a.server.Layout
	layout.DataDir, layout.RunDir = staging, layout.RunDir+"/r"
	var last contract.RestoreReport
	r.report.Request = contract.Digest(r.encoded)
	err := runArchiver(ctx, "restore", layout, orders, func(report contract.RestoreReport) {
		// The last failure stands until this try has a result.
		last, r.report.Activity, r.report.NeedsMajor = report, report.Activity, report.NeedsMajor
		a.outbox.edit(func(status *contract.Status) { status.Restore = r.report })
	})
	if err != nil || last.Origin.Digest == "" {
		return cmp.Or(err, errors.New(last.Failure))
	}
	r.report.Failure = ""
	return a.volume.update(func(s *volumeState) { s.Origin = last.Origin })
}
