package controller

import (
	"context"
	"errors"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
)

// standbyGrace is how long the primary's stop waits for a standby's, which never ends on a node that is lost.
const standbyGrace = 5 * time.Second

// offline reports whether no instance is to run.
func (s *server) offline() bool {
	return s.Spec.Hibernate || s.Upgrade.Phase == contract.UpgradeOffline
}

func (s *server) podsLeft() (names []string) {
	for _, i := range s.instances {
		if i.pod != nil {
			names = append(names, i.name)
		}
	}
	return names
}

// stopInstances stops the standbys and then the primary, which thus finds nobody to hand over to.
func (r *reconciler) stopInstances(ctx context.Context, s *server) (err error) {
	if !s.offline() {
		return nil
	}
	standbysStopped := true
	for _, i := range s.instances {
		if i.pod == nil || i.number == s.Record.Primary.Instance {
			continue
		}
		err = errors.Join(err, r.Remove(ctx, i.pod))
		if deleted := i.pod.DeletionTimestamp; deleted == nil || time.Since(deleted.Time)+time.Duration(*i.pod.DeletionGracePeriodSeconds)*time.Second < standbyGrace {
			standbysStopped = false
			s.recheck(time.Second)
		}
	}
	if primary := s.instance(s.Record.Primary.Instance); standbysStopped && primary.pod != nil {
		err = errors.Join(err, r.Remove(ctx, primary.pod))
	}
	switch left := s.podsLeft(); {
	case len(left) > 0:
		return errors.Join(err, outcome.Wait("Stopping", "waiting for pod %s to stop", left[0]))
	case s.Upgrade.Phase == contract.UpgradeOffline:
		return err
	}
	return errors.Join(err, outcome.Wait(databasev1.ReasonHibernated, "every pod is stopped and the data is kept; unset spec.hibernate to resume"))
}
