package faults

import (
	"fmt"
	"slices"
	"testing"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"windlass.dev/e2e/harness"
)

// It freezes nodes and pauses the API server, so no other test may run beside it.
func TestFaults(t *testing.T) {
	var server *Server
	// The writers belong to the whole feature, and report to the step that is running.
	step := func(do func(*harness.Scope)) features.Func {
		return harness.Step(func(s *harness.Scope) {
			*server.Scope = *s
			do(s)
		})
	}
	feature := features.New("three instances").
		Assess("spread over the nodes", harness.Step(func(s *harness.Scope) {
			server = StartServer(s, 1)
			var nodes []string
			for _, instance := range server.WaitWhole().Status.Instances {
				nodes = append(nodes, instance.Node)
			}
			if slices.Sort(nodes); !slices.Equal(nodes, Workers) {
				s.Fatalf("the instances are on %v", nodes)
			}
		})).
		Assess("read from the standbys that stream", step(func(s *harness.Scope) {
			expectReadOnlyEndpoints(s, 2)
			standby := server.Pods(role("standby"))[0]
			heal := Pause(s, &standby, Postmaster)
			expectReadOnlyEndpoints(s, 1)
			heal()
			expectReadOnlyEndpoints(s, 2)
		}))
	for _, name := range []string{
		"switchover", "primary evicted", "operator killed, then the primary", "primary's node cut off", "primary's node frozen",
		"API server paused", "all pods deleted",
	} {
		feature.Assess(name, step(func(s *harness.Scope) {
			s.Logf("writes stopped for %s", server.Inflict(Named(name)).Round(10*time.Millisecond))
			ExpectNothingLost(server.Writers...)
		}))
	}
	harness.Run(t, feature)
}

func expectReadOnlyEndpoints(s *harness.Scope, want int) {
	s.Helper()
	s.Eventually("the read-only Service", harness.Patience, func() error {
		var list discoveryv1.EndpointSliceList
		err := s.Client.List(s.Context(), &list, client.InNamespace(s.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: Name + "-ro"})
		ready := 0
		for _, slice := range list.Items {
			for _, endpoint := range slice.Endpoints {
				if *endpoint.Conditions.Ready {
					ready++
				}
			}
		}
		if err == nil && ready != want {
			return fmt.Errorf("it has %d ready endpoints, want %d", ready, want)
		}
		return err
	})
}
