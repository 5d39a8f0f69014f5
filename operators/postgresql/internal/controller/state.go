package controller

import (
	"context"
	"crypto/rand"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// ownerAnnotation holds the UID of the Postgresql that last used a state ConfigMap.
const ownerAnnotation = "database.windlass.dev/owner"

// ensureState reads the state ConfigMap, and starts one if need be. It is kept with the volumes, since it says
// which of them was the primary. It is the one child that is not applied: every write is a compare-and-swap.
func (r *reconciler) ensureState(ctx context.Context, s *server) error {
	s.state = &corev1.ConfigMap{}
	found, err := r.FindKept(ctx, s.Postgresql, s.Names().State(), s.state)
	if err == nil && s.state.Annotations[ownerAnnotation] != string(s.UID) {
		err = r.adoptState(ctx, s, found)
	}
	if err != nil {
		return err
	}
	if s.State, err = contract.ReadState(s.state); err != nil {
		return outcome.Stall("StateUnreadable", "%v", err)
	}
	return nil
}

func (r *reconciler) adoptState(ctx context.Context, s *server, exists bool) error {
	// Uncached, because a volume that is overlooked here could be taken for no volume.
	var claims corev1.PersistentVolumeClaimList
	if err := r.listUncached(ctx, s.Postgresql, &claims); err != nil {
		return err
	}
	blank := protocol.Record{Blank: rand.Text()}
	for index, name := range s.Names().Instances() {
		if slices.ContainsFunc(claims.Items, func(claim corev1.PersistentVolumeClaim) bool {
			return claim.Name == name && claim.DeletionTimestamp == nil
		}) {
			blank.Await = append(blank.Await, index+1)
		}
	}
	blank.Wanted = chooseInstances(int(s.Spec.Instances), func(number int) []bool { return []bool{slices.Contains(blank.Await, number)} })
	if !exists || len(blank.Await) == 0 {
		s.state.Data = map[string]string{contract.RecordKey: string(contract.Encode(blank))}
	}
	s.state.Namespace, s.state.Name, s.state.Labels = s.Namespace, s.Names().State(), kind.For(s.Name)
	metav1.SetMetaDataAnnotation(&s.state.ObjectMeta, ownerAnnotation, string(s.UID))
	if exists {
		return r.Update(ctx, s.state)
	}
	return r.Create(ctx, s.state)
}

// editRecord changes the operator's part of the record, unless an election has overtaken the reason for it.
func (r *reconciler) editRecord(ctx context.Context, s *server, edit func(*protocol.Record)) (overtaken bool, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		var latest corev1.ConfigMap
		if err := r.Uncached.Get(ctx, client.ObjectKeyFromObject(s.state), &latest); err != nil {
			return err
		}
		state, err := contract.ReadState(&latest)
		if overtaken = state.Record.Epoch != s.Record.Epoch; err != nil || overtaken {
			return err
		}
		edit(&state.Record)
		if string(contract.Encode(state.Record)) == latest.Data[contract.RecordKey] {
			return nil
		}
		state.Record.Revision++
		latest.Data[contract.RecordKey] = string(contract.Encode(state.Record))
		if err := r.Update(ctx, &latest); err != nil {
			return err
		}
		s.state, s.State = &latest, state
		return nil
	})
	return overtaken, err
}

func (r *reconciler) listUncached(ctx context.Context, pg *databasev1.Postgresql, into client.ObjectList) error {
	return r.Uncached.List(ctx, into, client.InNamespace(pg.Namespace), client.MatchingLabels(kind.For(pg.Name)))
}
