package faults

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

// Fault breaks something, checks what must hold meanwhile, and undoes what would not pass by itself.
// It repairs nothing in the server.
type Fault struct {
	Name string
	// Weight is its share of a soak.
	Weight int
	Run    func(*Scene)
}

// Catalogue is every fault.
var Catalogue = []Fault{
	{"primary's pod deleted", 4, func(s *Scene) { s.deletePod(s.primary); s.waitForFailover() }},
	{"primary's pod deleted by force", 2, func(s *Scene) { s.deletePod(s.primary, client.GracePeriodSeconds(0)); s.waitForFailover() }},
	{"switchover", 3, func(s *Scene) { Switchover(s.Scope, Name, s.standby.Name); s.waitForFailover() }},
	{"primary evicted", 1, evictPrimary},
	{"primary's container killed", 4, func(s *Scene) { Signal(s.Scope, s.primary, "KILL", Everything); s.waitForFailover() }},
	{"primary's postmaster killed", 4, func(s *Scene) { Signal(s.Scope, s.primary, "KILL", Postmaster); s.waitForFailover() }},
	{"primary's container stopped", 2, func(s *Scene) { s.failOverDuring(Pause(s.Scope, s.primary, Everything)) }},
	{"primary's postmaster stopped", 2, func(s *Scene) { s.failOverDuring(Pause(s.Scope, s.primary, Postmaster)) }},
	{"primary's agent stopped", 2, func(s *Scene) { s.failOverDuring(Pause(s.Scope, s.primary, FirstOnly)) }},
	{"primary's node frozen", 3, func(s *Scene) { s.failOverDuring(Freeze(s.Scope, s.primary.Spec.NodeName)) }},
	{"primary's node cut off", 3, func(s *Scene) { s.failOverDuring(CutOff(s.Scope, s.primary.Spec.NodeName)) }},
	{"standby killed", 2, func(s *Scene) { Signal(s.Scope, s.standby, "KILL", Everything); s.expectWritesGoOn() }},
	{"standby's node cut off", 1, func(s *Scene) {
		defer CutOff(s.Scope, s.standby.Spec.NodeName)()
		time.Sleep(3 * time.Second)
		s.expectWritesGoOn()
	}},
	{"standby's volume lost", 1, loseVolume},
	{"operator killed, then the primary", 1, killOperatorAndPrimary},
	{"API server paused", 1, pauseAPIServer},
	{"API server paused, and the primary killed", 1, func(s *Scene) {
		defer PauseAPIServer(s.Scope)()
		Signal(s.Scope, s.primary, "KILL", Postmaster)
		s.linger(4 * time.Second)
	}},
	{"all pods deleted", 2, func(s *Scene) {
		for _, pod := range s.Pods(nil) {
			s.deletePod(&pod)
		}
	}},
	{"second fault during a failover", 5, secondFault},
	{"primary killed while scaling", 1, killWhileScaling},
}

// Named returns a fault of the catalogue.
func Named(name string) Fault {
	for _, fault := range Catalogue {
		if fault.Name == name {
			return fault
		}
	}
	panic("no fault is named " + name)
}

// Switchover asks a Postgresql to make a pod its primary.
func Switchover(s *harness.Scope, server, pod string) {
	var pg databasev1.Postgresql
	s.Get(&pg, server)
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, databasev1.SwitchoverAnnotation, pod)
	s.Must(s.Client.Patch(s.Context(), &pg, client.RawPatch(types.MergePatchType, patch)))
}

func (s *Scene) failOverDuring(heal Heal) {
	defer heal()
	s.waitForFailover()
	s.linger(time.Second)
}

// evictPrimary is what a drain does. The budget must then refuse a second eviction.
func evictPrimary(s *Scene) {
	evict := func(pod *corev1.Pod) error {
		return s.Client.SubResource("eviction").Create(s.Context(), pod, &policyv1.Eviction{})
	}
	s.Eventually("the budget to allow an eviction", harness.Patience, func() error { return evict(s.primary) })
	if err := evict(s.standby); !apierrors.IsTooManyRequests(err) {
		s.Fatalf("evicting a second pod gave %v", err)
	}
	s.waitForFailover()
}

func loseVolume(s *Scene) {
	s.Delete(&corev1.PersistentVolumeClaim{}, s.standby.Name)
	s.deletePod(s.standby)
	s.expectWritesGoOn()
}

func killOperatorAndPrimary(s *Scene) {
	operators := s.In(harness.SystemNamespace).Pods(client.MatchingLabels{"app.kubernetes.io/name": "postgresql-operator"})
	for _, operator := range operators {
		Signal(s.Scope, &operator, "STOP", Everything)
		// Deleting the pod spares the next fault the kubelet's growing delay before a restart.
		defer s.deletePod(&operator)
		defer Signal(s.Scope, &operator, "KILL", Everything)
	}
	Signal(s.Scope, s.primary, "KILL", Everything)
	s.waitForFailover()
}

func pauseAPIServer(s *Scene) {
	heal := PauseAPIServer(s.Scope)
	// Longer than it takes to suspect a primary or to give up on a request, and shorter than the control plane's leases.
	time.Sleep(5 * time.Second)
	heal()
	s.expectWritesGoOn()
	if now := s.Writers[0].Report(); now.LongestGap > 4*time.Second {
		s.Fatalf("writes stopped with the API server: %+v", now)
	}
}

// secondFault strikes a standby, which may be the successor, at a random moment of the failover.
func secondFault(s *Scene) {
	Signal(s.Scope, s.primary, "KILL", []Processes{Everything, Postmaster}[s.Random.IntN(2)])
	s.linger(300 * time.Millisecond)
	switch node := s.standby.Spec.NodeName; s.Random.IntN(5) {
	case 0:
		Signal(s.Scope, s.standby, "KILL", Everything)
	case 1:
		Signal(s.Scope, s.standby, "KILL", Postmaster)
	case 2:
		s.deletePod(s.standby)
	case 3:
		defer Freeze(s.Scope, node)()
		s.linger(4 * time.Second)
	default:
		defer CutOff(s.Scope, node)()
		s.linger(4 * time.Second)
	}
}

func killWhileScaling(s *Scene) {
	for _, instances := range []int{5, 3} {
		primary := s.Pods(role(databasev1.RolePrimary))[0]
		s.apply(instances)
		s.linger(time.Duration(instances*instances) * 400 * time.Millisecond)
		Signal(s.Scope, &primary, "KILL", Postmaster)
		s.Writers[0].WaitForStreak(time.Second)
		s.WaitWhole()
	}
}
