package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/contract"
)

// restoring is what one pass knows about a restore that has yet to succeed.
type restoring struct {
	report contract.RestoreReport
	// image is that of a live source.
	image image
}

// restoreOrder is the spec's request in its normal spelling, with no way to reach the source yet.
func restoreOrder(spec *databasev1.Restore) contract.Restore {
	order := contract.Restore{
		History: strings.TrimSpace(spec.History), Backup: strings.TrimSpace(spec.Backup),
		TargetTime: strings.TrimSpace(spec.TargetTime), TargetLSN: strings.ToUpper(strings.TrimSpace(spec.TargetLSN)),
	}
	// The history is left out: it may have to be added to a manifest later, to get the same data.
	order.Digest = contract.Digest(fmt.Appendf(nil, "%q %q %q %q %q", spec.Source.Normal(), spec.Postgresql, order.Backup, order.TargetTime, order.TargetLSN))
	return order
}

// planRestore returns the agents' order. While the spec asks for a restore there always is one, so that no trouble
// with the source can lead to an empty database.
func (r *reconciler) planRestore(ctx context.Context, s *server, previous []byte) (encoded []byte, err error) {
	spec := s.Spec.Restore
	if spec == nil {
		return nil, nil
	}
	order := restoreOrder(spec)
	if origin := s.Record.Origin; s.Record.Founded() {
		if origin.Digest != order.Digest || order.History != "" && order.History != origin.History {
			return nil, outcome.Stall("NotRestored", "the volumes hold other data than spec.restore asks for, and a restore never replaces data. "+
				"Restore under another name, or delete this resource and its volume claims first; to keep this data, remove spec.restore")
		}
		return nil, nil
	}
	order.Instance = s.Record.Wanted[0]
	if spec.Postgresql != "" {
		var last contract.Restore
		_ = json.Unmarshal(previous, &last) // There is none at first.
		order.Clone, err = r.findClone(ctx, s, last.Clone)
	} else {
		order.Repository, err = r.readRepository(ctx, s.Namespace, spec.Source, spec.BucketAccess)
	}
	encoded = contract.Encode(order)
	if report := s.instance(order.Instance).Agent.Restore; report.Request == contract.Digest(encoded) {
		s.restore.report = report
	}
	if err == nil {
		err = restoreProblem(s)
	}
	return encoded, err
}

func restoreProblem(s *server) error {
	switch report := s.restore.report; {
	case report.NeedsMajor != 0 && s.Spec.Version == 0 && s.Spec.Image == "":
		return outcome.Wait("Restoring", "changing to PostgreSQL %d, which the backup is of", report.NeedsMajor)
	case report.Failure != "":
		return outcome.Stall("RestoreFailed", "%s", report.Failure)
	case report.Activity != "":
		return outcome.Wait("Restoring", "%s", report.Activity)
	}
	return nil
}

// findClone finds the source's primary, and has the source's authority sign a certificate for replication.
func (r *reconciler) findClone(ctx context.Context, s *server, last *contract.Clone) (*contract.Clone, error) {
	var source databasev1.Postgresql
	var state corev1.ConfigMap
	var stored corev1.Secret
	name := databasev1.ServerName(s.Spec.Restore.Postgresql)
	get := func(name string, into client.Object) error {
		return r.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, into)
	}
	s.recheck(2 * time.Second) // The source is not watched.
	if err := get(string(name), &source); apierrors.IsNotFound(err) || source.UID == s.UID {
		return nil, outcome.Stall("SourceMissing", "restore.postgresql: no other Postgresql is named %s", name)
	}
	s.restore.image.name = source.Status.Image
	_, _ = fmt.Sscanf(source.Status.Version, "%d", &s.restore.image.major) // It is not known while the source is down.
	if source.Status.Phase != databasev1.PhaseUp {
		return nil, outcome.Wait("Restoring", "waiting for %s to be up", name)
	}
	if err := errors.Join(get(name.State(), &state), get(name.Authority(), &stored)); err != nil {
		return nil, err
	}
	theirs, stateErr := contract.ReadState(&state)
	authority, err := pki.EnsureAuthority(children.PairIn(&stored), name.Authority(), time.Now())
	if err := errors.Join(stateErr, err); err != nil {
		return nil, err
	}
	var leaf pki.Pair
	if last != nil {
		leaf = pki.Pair{Cert: last.Cert, Key: last.Key}
	}
	if leaf, err = authority.EnsureLeaf(leaf, pki.Identity{CommonName: contract.ReplicationRole}, time.Now()); err != nil {
		return nil, err
	}
	return &contract.Clone{
		Address: theirs.Addresses[theirs.Record.Primary.Instance], Host: name.ReadWrite(), User: (&server{Postgresql: &source, State: theirs}).user(),
		Authority: authority.Cert, Cert: leaf.Cert, Key: leaf.Key,
	}, nil
}

// restoredMajor is the version that a restore has found its backup to be of, or 0.
func restoredMajor(s *server) int32 {
	switch {
	case s.Spec.Restore == nil || s.Record.Founded():
		return 0
	case s.restore.report.NeedsMajor == 0 && s.Status.Restore != nil:
		return s.Status.Restore.Version
	}
	return s.restore.report.NeedsMajor
}

func describeRestore(s *server) *databasev1.RestoreStatus {
	origin := s.Record.Origin
	if major := restoredMajor(s); major != 0 {
		return &databasev1.RestoreStatus{Version: major}
	} else if origin.Digest == "" {
		return nil
	}
	status := &databasev1.RestoreStatus{History: origin.History, Backup: origin.Backup, Duration: &metav1.Duration{Duration: origin.Duration.Round(time.Millisecond)}}
	if origin.Time != 0 {
		status.Time = new(microTime(origin.Time))
	}
	return status
}
