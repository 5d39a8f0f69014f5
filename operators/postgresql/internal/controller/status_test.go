package controller

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/inspect"
	"windlass.dev/operators/postgresql/internal/protocol"
)

func primaryAndStandby() *server {
	s := &server{Postgresql: &databasev1.Postgresql{}}
	s.Record = protocol.Record{Epoch: 2, Wanted: []int{1, 2}}
	for number, facts := range []inspect.Facts{{}, {Standby: true, Receiving: true}} {
		s.instances = append(s.instances, instance{
			number: number + 1, name: s.Names().Instance(number + 1), probed: true,
			pod: &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}},
			Result: inspect.Result{
				Agent: inspect.Agent{Epoch: 2, Serving: true, Leads: !facts.Standby},
				SQL:   inspect.SQL{Facts: facts, Figures: inspect.Figures{LSN: 1 << 30, Bytes: 100 * mebibyte, Connections: 20}},
			},
		})
	}
	return s
}

func TestStatusMovesOnlyForWhatMatters(t *testing.T) {
	for name, test := range map[string]struct {
		change           func(primary, standby *instance)
		written, healthy bool
	}{
		"nothing":             {func(_, _ *instance) {}, false, true},
		"some commits":        {func(p, s *instance) { p.SQL.LSN += 15 * mebibyte; s.SQL.LSN += 15 * mebibyte }, false, true},
		"a segment of WAL":    {func(p, _ *instance) { p.SQL.LSN += 16 * mebibyte }, true, true},
		"a little growth":     {func(p, _ *instance) { p.SQL.Bytes += 4 * mebibyte }, false, true},
		"much growth":         {func(p, _ *instance) { p.SQL.Bytes += 6 * mebibyte }, true, true},
		"a few connections":   {func(p, _ *instance) { p.SQL.Connections += 3 }, false, true},
		"many connections":    {func(p, _ *instance) { p.SQL.Connections += 6 }, true, true},
		"a little lag":        {func(p, _ *instance) { p.SQL.Lag[2] = mebibyte / 2 }, false, true},
		"much lag":            {func(p, _ *instance) { p.SQL.Lag[2] = mebibyte }, true, true},
		"no WAL receiver":     {func(_, s *instance) { s.SQL.Receiving = false }, true, false},
		"not seen to stream":  {func(_, s *instance) { s.Agent.Serving = false }, true, false},
		"an earlier epoch":    {func(_, s *instance) { s.Agent.Epoch-- }, true, false},
		"promoted by someone": {func(_, s *instance) { s.SQL.Standby = false }, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := primaryAndStandby()
			_, _ = describe(s, nil)
			before := s.Status.DeepCopy()
			test.change(&s.instances[0], &s.instances[1])
			_, _ = describe(s, nil)
			if written := !equality.Semantic.DeepEqual(before, &s.Status); written != test.written || s.Status.Instances[1].Healthy != test.healthy {
				t.Errorf("status went from %+v to %+v", before, s.Status)
			}
		})
	}
}
