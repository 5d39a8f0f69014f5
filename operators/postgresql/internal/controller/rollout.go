package controller

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// rollOut brings one instance up to date with the spec.
func (r *reconciler) rollOut(ctx context.Context, s *server) error {
	next, inPlace, pending := planRollout(s)
	if !pending || s.offline() {
		return nil
	}
	var err error
	if inPlace {
		_, err = r.editRecord(ctx, s, func(record *protocol.Record) { record.Request = protocol.Request{Successor: next.number} })
	} else if next != nil {
		err = r.Remove(ctx, next.pod)
	}
	return errors.Join(err, outcome.Wait("RollingOut", "restarting instances one at a time, the primary last"))
}

// planRollout picks the instance to restart now, if any. A healthy one goes only while all are healthy, so a bad change
// stops at the first standby. Deleting the primary's pod is a switchover. For parameters alone the standbys restart
// by themselves, and then the primary in place: a standby cannot have lower limits than its primary, and would bring
// the old ones with it.
func planRollout(s *server) (next *instance, inPlace, pending bool) {
	primary, digest := s.primary(), templateDigest(s)
	calm := primary != nil && !s.requesting()
	// The kubelet brings a stopped pod back on its old template, which is better than a new one that does not run.
	replaced := slices.DeleteFunc(slices.Clone(s.instances), func(i instance) bool {
		return i.pod == nil || i.pod.Annotations[templateAnnotation] != digest
	})
	unproven := len(replaced) > 0 && !slices.ContainsFunc(replaced, func(i instance) bool { return !cannotRun(&i) })
	var outdatedPrimary bool
	var standbys []*instance
	for index := range slices.Backward(s.instances) {
		i := &s.instances[index]
		calm = calm && s.healthy(i) && s.member(i) && i.Agent.Settings == s.settings && i.Agent.Refusal == ""
		if i.pod == nil || i.pod.DeletionTimestamp != nil {
			continue
		}
		outdated := i.pod.Annotations[templateAnnotation] != digest
		pending = pending || outdated || i.Agent.PendingRestart
		switch {
		case outdated && s.Spec.Restore != nil && !s.Record.Founded() && len(s.Record.Await) == 0,
			outdated && !unproven && (cannotRun(i) || dispensable(s, i)):
			return i, false, true
		case i == primary:
			outdatedPrimary = outdated
		case i.Agent.PendingRestart:
			calm = false
		case outdated:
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

// cannotRun reports whether replacing a pod costs nothing, and may cure it. A pod that lags, or that the operator
// cannot reach, may be what holds the quorum together.
func cannotRun(i *instance) bool {
	waiting := slices.ContainsFunc(i.pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running == nil })
	return i.pod.Status.Phase == corev1.PodPending || waiting || i.Agent.Stopped && i.Agent.Failure != ""
}

// dispensable reports whether an instance is an unhealthy standby that the quorum can do without.
func dispensable(s *server, i *instance) bool {
	healthy := 0
	for index := range s.instances {
		if other := &s.instances[index]; s.healthy(other) && s.member(other) {
			healthy++
		}
	}
	return s.primary() != nil && i.probed && !s.healthy(i) && healthy > max(s.Record.Quorum, len(s.Record.Wanted)-2)
}
