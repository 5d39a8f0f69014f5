package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// takeRequests turns the switchover and forced-promotion annotations into a request in the record, and answers with
// an event. The annotation goes first, so that no crash can carry a request out twice.
func (r *reconciler) takeRequests(ctx context.Context, s *server) error {
	annotation, plan := databasev1.SwitchoverAnnotation, planSwitchover
	if _, given := s.Annotations[annotation]; !given {
		annotation, plan = databasev1.ForcePromotionAnnotation, planForcedPromotion
	}
	target, given := s.Annotations[annotation]
	if !given || s.awaitingProbes {
		return nil
	}
	before := s.DeepCopy()
	delete(s.Annotations, annotation)
	if err := r.Patch(ctx, s.Postgresql, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); apierrors.IsConflict(err) {
		return nil // The newer object starts another pass.
	} else if err != nil {
		return err
	}
	request, err := plan(s, strings.TrimPrefix(strings.ToLower(strings.TrimSpace(target)), "pod/"))
	if err == nil {
		var overtaken bool
		if overtaken, err = r.editRecord(ctx, s, func(record *protocol.Record) { record.Request = request }); overtaken && err == nil {
			err = errors.New("an election began meanwhile; look at status, and ask again if need be")
		}
	}
	switch {
	case err != nil:
		r.events.Eventf(s.Postgresql, nil, corev1.EventTypeWarning, databasev1.ReasonRequestRefused, "Request", "%s: %v", annotation, err)
	case request.Force:
		promoted := s.instance(request.Successor).name
		r.events.Eventf(s.Postgresql, nil, corev1.EventTypeWarning, "PromotionForced", "Request",
			"Promoting %s without a quorum. Every commit that it lacks is lost, and is erased from the other instances when they return", promoted)
	default:
		r.events.Eventf(s.Postgresql, nil, corev1.EventTypeNormal, "SwitchoverRequested", "Request", "Switching over from %s", s.primary().name)
	}
	return nil
}

func planSwitchover(s *server, target string) (protocol.Request, error) {
	primary := s.primary()
	if primary == nil {
		return protocol.Request{}, errors.New("no primary is up to hand over")
	}
	var fit []string
	for _, i := range s.instances {
		if i.number == primary.number || !s.healthy(&i) || !s.wanted(&i) || !s.member(&i) {
			continue
		}
		if i.name == target {
			return protocol.Request{Successor: i.number}, nil
		}
		fit = append(fit, i.name)
	}
	switch {
	case target == primary.name:
		return protocol.Request{}, fmt.Errorf("%s is the primary already", target)
	case len(fit) == 0:
		return protocol.Request{}, errors.New("no healthy standby can take over")
	case target != "any":
		return protocol.Request{}, fmt.Errorf(`%.63q is not a healthy standby; give %s or "any"`, target, strings.Join(fit, ", "))
	}
	return protocol.Request{Successor: protocol.AnyInstance}, nil
}

func planForcedPromotion(s *server, target string) (protocol.Request, error) {
	i := s.instance(slices.Index(s.Names().Instances(), target) + 1)
	switch {
	case s.primary() != nil:
		return protocol.Request{}, fmt.Errorf("%s is up, so nothing need be lost; ask for a switchover instead", s.primary().name)
	case !s.Record.Founded() || !i.Agent.HasData:
		return protocol.Request{}, fmt.Errorf("%.63q is not a running pod with this server's data", target)
	}
	return protocol.Request{Successor: i.number, Force: true}, nil
}
