package controller

import (
	"context"
	"errors"
	"slices"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// rollOut brings one instance up to date with the spec.
func (r *reconciler) rollOut(ctx context.Context, s *server) error {
	next, inPlace, pending := planRollout(s)
	if !pending {
		return nil
	}
	var err error
	if inPlace {
		err = r.editRecord(ctx, s, func(record *protocol.Record) { record.Request = protocol.Request{Successor: next.number} })
	} else if next != nil {
		err = r.Remove(ctx, next.pod)
	}
	return errors.Join(err, outcome.Wait("RollingOut", "restarting instances one at a time, the primary last"))
}

// planRollout picks the instance to restart now, if any. A healthy one goes only while all are healthy, so a bad change
// stops at the first standby. Deleting the primary's pod is a switchover. For parameters alone it restarts in place,
// since a standby cannot have lower limits than its primary and would bring the old ones with it.
func planRollout(s *server) (next *instance, inPlace, pending bool) {
	primary, digest := s.primary(), templateDigest(s)
	calm := primary != nil && !s.requesting()
	var outdatedPrimary bool
	var standbys []*instance
	for index := range slices.Backward(s.instances) {
		i := &s.instances[index]
		calm = calm && s.healthy(i) && s.member(i) && i.Agent.Settings == s.settings
		if i.pod == nil || i.pod.DeletionTimestamp != nil {
			continue
		}
		outdated := i.pod.Annotations[templateAnnotation] != digest
		pending = pending || outdated || i.Agent.PendingRestart
		// Without a primary every standby is unhealthy, and those that run are needed for the election.
		broken := !s.healthy(i) && (primary != nil || i.Agent.Member.Instance == 0 || i.Agent.Failure != "")
		switch {
		case outdated && broken && !s.awaitingProbes:
			return i, false, true
		case i == primary:
			outdatedPrimary = outdated
		case outdated || i.Agent.PendingRestart:
			standbys = append(standbys, i)
		}
	}
	switch {
	case !pending || !calm:
		return nil, false, pending
	case len(standbys) > 0:
		return standbys[0], false, true
	}
	return primary, !outdatedPrimary, true
}
