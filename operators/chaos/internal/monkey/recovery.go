package monkey

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	chaosv1 "windlass.dev/apis/chaos/v1"
	"windlass.dev/operators/kit/outcome"
)

// patience is how long a workload's recovery is waited for.
const patience = 10 * time.Minute

func unsettled(victim chaosv1.Victim) bool {
	return victim.Outcome == chaosv1.Chosen ||
		victim.Outcome == chaosv1.Evicted && victim.Workload != nil && victim.RecoveredAfter == nil && victim.Message == ""
}

// recovering returns an outcome.Wait while there is more to learn about the last run.
func recovering(monkey *chaosv1.Monkey) error {
	if first := slices.IndexFunc(monkey.Status.Victims, unsettled); first >= 0 {
		return outcome.Wait("Recovering", "Waiting for the recovery from the loss of pod %s", monkey.Status.Victims[first].Name)
	}
	return nil
}

// readyPods returns, by workload, when each of its pods became ready.
func readyPods(pods []corev1.Pod) map[types.UID][]time.Time {
	ready := map[types.UID][]time.Time{}
	for i := range pods {
		pod, owner := &pods[i], metav1.GetControllerOf(&pods[i])
		for _, condition := range pod.Status.Conditions {
			if owner != nil && pod.DeletionTimestamp == nil && condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
				ready[owner.UID] = append(ready[owner.UID], condition.LastTransitionTime.Time)
			}
		}
	}
	return ready
}

// follow brings the last run's victims up to date. It evicts none: one that is still Chosen is of an interrupted run.
func follow(monkey *chaosv1.Monkey, pods []corev1.Pod, now time.Time) {
	alive, began, ready := map[types.UID]bool{}, monkey.Status.LastRun.At.Time, readyPods(pods)
	for i := range pods {
		alive[pods[i].UID] = pods[i].DeletionTimestamp == nil
	}
	for i := range monkey.Status.Victims {
		victim := &monkey.Status.Victims[i]
		if victim.Outcome == chaosv1.Chosen {
			if victim.Outcome = chaosv1.Evicted; alive[victim.UID] || monkey.Status.LastRun.DryRun {
				victim.Outcome, victim.Message = chaosv1.Spared, "The run was interrupted, and is not repeated"
			}
		}
		if !unsettled(*victim) {
			continue
		}
		// A workload that had no ready pod has recovered when it has one.
		if times, wanted := ready[victim.Workload.UID], int(max(victim.Workload.ReadyPods, 1)); len(times) >= wanted {
			// The pods' own times count if nobody was looking. They are rounded down to a second.
			slices.SortFunc(times, time.Time.Compare)
			took := min(now.Sub(began), max(times[wanted-1].Add(time.Second).Sub(began), 0))
			victim.RecoveredAfter = &metav1.Duration{Duration: took.Round(10 * time.Millisecond)}
		} else if now.Sub(began) > patience {
			victim.Message = fmt.Sprintf("%s %s had not recovered after %s", victim.Workload.Kind, victim.Workload.Name, patience)
		}
	}
}

// summary is the message of a Monkey that has nothing to wait for.
func summary(monkey *chaosv1.Monkey) string {
	status := monkey.Status
	switch {
	case monkey.Spec.Suspend:
		return "Suspended"
	case status.LastRun == nil:
		return "Waiting for the first run"
	case len(status.Victims) == 0:
		return "No pod matched the selector"
	}
	var parts []string
	for _, victim := range status.Victims {
		part := victim.Name + ": " + string(victim.Outcome)
		if victim.RecoveredAfter != nil {
			part += ", recovered after " + victim.RecoveredAfter.Duration.String()
		} else if victim.Message != "" {
			part += " (" + victim.Message + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}
