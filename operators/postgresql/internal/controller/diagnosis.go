package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
)

// diagnose returns the foremost reason why the server is not what the spec asks for.
func diagnose(s *server) error {
	if s.offline() {
		return outcome.Wait("Stopping", "no instance is to run")
	}
	for _, i := range s.instances {
		if i.Agent.Refusal != "" && i.Agent.Settings == s.settings {
			return outcome.Stall("ParametersRefused", "spec.parameters: %s. The last good parameters stay in force", i.Agent.Refusal)
		}
	}
	primary := s.primary()
	if primary == nil {
		return diagnoseOutage(s)
	}
	for _, i := range s.instances {
		switch {
		case !s.wanted(&i):
			return outcome.Wait("Scaling", "removing %s", i.name)
		case !s.healthy(&i):
			return outcome.Wait("Degraded", "%s is up, but %s is not healthy: %s", primary.name, i.name, trouble(&i))
		case i.Agent.Upkeep != "":
			return outcome.Wait("Degraded", "%s cannot keep its slots, roles or settings up to date: %s", i.name, i.Agent.Upkeep)
		case !s.member(&i):
			return outcome.Wait("Scaling", "%s is joining the quorum", i.name)
		case i.Agent.Settings != s.settings || i.Agent.Raised:
			return outcome.Wait("Configuring", "%s is taking up new settings", i.name)
		}
	}
	switch size := int(s.Spec.Instances); {
	case len(s.Record.Members) != size || len(s.Record.Wanted) != size || s.Record.Quorum != size/2:
		return outcome.Wait("Scaling", "changing the quorum to suit %d instances", size)
	case primary.SQL.Login != s.login:
		return outcome.Wait("Configuring", "setting the user's password")
	case s.requesting():
		return outcome.Wait("SwitchingOver", "%s is handing over", primary.name)
	}
	return nil
}

func diagnoseOutage(s *server) error {
	record := s.Record
	if !record.Founded() {
		first := &s.instances[0]
		return outcome.Wait("Starting", "%s: %s", first.name, trouble(first))
	}
	var present, absent []string
	lost := 0
	for _, member := range record.Members {
		switch i := s.instance(member.Instance); {
		case i.Agent.Member == member && i.Agent.HasData && !i.Agent.Unfit:
			present = append(present, i.name)
		case i.Agent.Member.Instance != 0 && i.Agent.Member != member:
			lost++
		default:
			absent = append(absent, i.name)
		}
	}
	last := s.instance(record.Primary.Instance)
	lastIsPresent := slices.Contains(present, last.name)
	lastIsLost := last.Agent.Member != record.Primary && last.Agent.Member.Instance != 0
	switch {
	case lost == len(record.Members) && !slices.ContainsFunc(s.instances, func(i instance) bool { return i.Agent.HasData }):
		return outcome.Stall("DataLost", "every volume has lost its data, and a server that has had data is never initialised again; "+
			"to start empty, delete this resource and its volume claims")
	case lastIsLost && len(present)+len(absent) < record.VotesNeeded():
		return outcome.Stall("NoSafeSuccessor", "%s lost its volume, and the others may lack commits that it acknowledged. %s", last.name, override(s))
	case !lastIsPresent && len(present) > 0 && len(present) < record.VotesNeeded():
		return outcome.Wait("NoSafeSuccessor", "%d of the %d votes needed to replace %s are to be had, so a promotion could lose commits. "+
			"Bring back %s. %s", len(present), record.VotesNeeded(), last.name, strings.Join(absent, " or "), override(s))
	case last.Agent.Leads && !last.Hung && !record.Forming && len(present) <= record.Quorum:
		return outcome.Wait("NoQuorum", "%s takes no clients until %d of its standbys stream. To go on with fewer copies, lower spec.instances",
			last.name, record.Quorum)
	case last.Hung:
		return outcome.Wait("NotAnswering", "%s: %s", last.name, trouble(last))
	case last.Agent.Leads && record.Forming:
		return outcome.Wait("Starting", "%s takes clients once %d of its standbys stream", last.name, len(record.Wanted)/2)
	}
	return outcome.Wait("Starting", "%s: %s", last.name, trouble(last))
}

func override(s *server) string {
	return fmt.Sprintf("To go on without the commits that a pod lacks: kubectl -n %s annotate postgresql %s %s=POD",
		s.Namespace, s.Name, databasev1.ForcePromotionAnnotation)
}

// trouble says why an instance is not healthy, from the cause that is nearest the root.
func trouble(i *instance) string {
	switch {
	case i.pod == nil && i.claim != nil && i.claim.DeletionTimestamp != nil:
		return "its old volume claim is being deleted"
	case i.pod == nil:
		return "its pod is being created"
	case i.pod.DeletionTimestamp != nil:
		return "its pod is stopping"
	case i.Agent.Member.Instance == 0:
		return cmp.Or(podTrouble(i.pod), i.SQLError, "its pod is starting")
	case i.Hung:
		return "PostgreSQL does not answer"
	case i.Agent.Failure == "" && i.Agent.Activity == "" && i.SQL.Standby:
		return "it serves no reads: it does not stream, is far behind, or was the primary a moment ago"
	}
	return cmp.Or(i.Agent.Failure, i.Agent.Activity, i.SQLError, "it is starting")
}

func podTrouble(pod *corev1.Pod) string {
	if obstacle, found := children.ObstacleOf(pod); found {
		return "its pod " + obstacle.Message
	}
	return ""
}
