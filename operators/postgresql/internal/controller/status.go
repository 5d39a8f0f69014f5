package controller

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const mebibyte = 1 << 20

// describe fills in the server's status, and returns what Reconcile should.
func describe(s *server, problems error) (ctrl.Result, error) {
	previous, primary := s.Status, s.primary()
	status := databasev1.PostgresqlStatus{
		ObservedGeneration: s.Generation, Conditions: previous.Conditions, Phase: databasev1.PhasePending,
		Image: cmp.Or(recordedImage(s).name, s.image.name), Selector: labels.Set(kind.Selector(s.Name)).String(),
		Archive: previous.Archive, Restore: previous.Restore,
	}
	for index := range s.instances {
		i := &s.instances[index]
		status.Instances = append(status.Instances, describeInstance(s, i, primary))
		status.CurrentInstances++
		if s.healthy(i) {
			status.HealthyInstances++
		}
	}
	result, failure := outcome.SetReady(&status.Conditions, s.Generation, "every instance answers and does its job", problems)
	if meta.FindStatusCondition(status.Conditions, outcome.Ready).Reason == databasev1.ReasonHibernated {
		meta.RemoveStatusCondition(&status.Conditions, outcome.Reconciling) // Nothing is under way.
	}
	meta.SetStatusCondition(&status.Conditions, synchronous(s))
	if s.hasOrders {
		status.Archive, status.Restore = s.archive.status, describeRestore(s)
		setArchivingCondition(s, &status.Conditions)
	}
	if last := s.instance(s.Record.Primary.Instance); primary != nil {
		status.Phase, status.Version, status.Connections = databasev1.PhaseUp, primary.SQL.Version, new(primary.SQL.Connections)
		status.Active = &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: s.Namespace, Name: primary.name, UID: primary.pod.UID}
		status.Size = resource.NewQuantity((primary.SQL.Bytes+mebibyte-1)/mebibyte*mebibyte, resource.BinarySI)
	} else if last.Hung || last.Agent.Failure != "" || meta.IsStatusConditionTrue(status.Conditions, outcome.Stalled) {
		status.Phase = databasev1.PhaseFailed
	}
	status.LastChangeTime = new(metav1.Now())
	if previous.LastChangeTime != nil && sameFacts(previous, status) {
		status.LastChangeTime = previous.LastChangeTime
		if !figuresMoved(previous, status) {
			keepFigures(previous, &status)
		}
	}
	s.Status = status
	if s.recheck(result.RequeueAfter); failure == nil {
		result.RequeueAfter = s.recheckAfter
	}
	return result, failure
}

func describeInstance(s *server, i, primary *instance) databasev1.InstanceStatus {
	status := databasev1.InstanceStatus{Name: i.name, Healthy: s.healthy(i)}
	if i.pod != nil {
		status.Node = i.pod.Spec.NodeName
	}
	if !status.Healthy && !s.offline() {
		status.Message = trouble(i)
	}
	if !i.answers() {
		return status
	}
	status.Role, status.Version, status.Timeline, status.LSN = databasev1.RolePrimary, i.SQL.Version, i.SQL.Timeline, i.SQL.LSN.String()
	if i.SQL.Standby {
		status.Role = databasev1.RoleStandby
		if primary != nil && status.Healthy {
			status.LagBytes = new(primary.SQL.Lag[i.number])
		} else if primary != nil {
			status.LagBytes = new(int64(max(primary.SQL.LSN, i.SQL.LSN) - i.SQL.LSN)) // WAL is shorter than 8 EiB.
		}
	}
	return status
}

func synchronous(s *server) metav1.Condition {
	condition := metav1.Condition{Type: databasev1.ConditionSynchronous, ObservedGeneration: s.Generation, Status: metav1.ConditionFalse}
	switch quorum := s.Record.Quorum; {
	case quorum > 0:
		condition.Status, condition.Reason = metav1.ConditionTrue, "Quorum"
		condition.Message = fmt.Sprintf("a commit is acknowledged once the primary and %d of %d standbys have it", quorum, len(s.Record.Members)-1)
	case s.Spec.Instances == 1:
		condition.Reason, condition.Message = "SingleInstance", "commits are on one volume only"
	default:
		condition.Reason, condition.Message = "NoStandby", "commits are on the primary's volume only until a standby streams"
	}
	return condition
}

// sameFacts compares all that is not a drifting figure or a message.
func sameFacts(a, b databasev1.PostgresqlStatus) bool {
	return a.Phase == b.Phase && (a.Active == nil) == (b.Active == nil) && (a.Active == nil || *a.Active == *b.Active) &&
		slices.EqualFunc(a.Instances, b.Instances, func(a, b databasev1.InstanceStatus) bool {
			return a.Name == b.Name && a.Healthy == b.Healthy && a.Role == b.Role && a.Version == b.Version && a.Timeline == b.Timeline
		})
}

// figuresMoved reports whether any figure has moved enough to be worth a write. The facts must be the same.
func figuresMoved(a, b databasev1.PostgresqlStatus) bool {
	moved := a.Size != nil && b.Size != nil && apart(a.Size.Value(), b.Size.Value(), 2*mebibyte, 20) ||
		a.Connections != nil && b.Connections != nil && apart(int64(*a.Connections), int64(*b.Connections), 1, 5)
	for index, was := range a.Instances {
		now := b.Instances[index]
		wasLSN, _ := protocol.ParseLSN(was.LSN)
		nowLSN, _ := protocol.ParseLSN(now.LSN)
		moved = moved || max(wasLSN, nowLSN)-min(wasLSN, nowLSN) >= 16*mebibyte ||
			was.LagBytes != nil && now.LagBytes != nil && apart(*was.LagBytes, *now.LagBytes, mebibyte, 5)
	}
	return moved
}

// apart reports whether two figures differ by at least floor, and by at least one part in parts.
func apart(a, b, floor, parts int64) bool {
	return max(a, b)-min(a, b) >= max(floor, max(a, b)/parts)
}

func keepFigures(previous databasev1.PostgresqlStatus, status *databasev1.PostgresqlStatus) {
	status.Size, status.Connections = previous.Size, previous.Connections
	for index, was := range previous.Instances {
		status.Instances[index].LSN, status.Instances[index].LagBytes = was.LSN, was.LagBytes
	}
}
