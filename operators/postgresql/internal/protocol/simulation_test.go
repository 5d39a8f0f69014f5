package protocol_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
)

var (
	histories = flag.Int("histories", 1000, "histories to simulate for each number of instances")
	firstSeed = flag.Uint64("seed", 1, "seed of the first history")
)

const (
	faultyPeriod  = 40 * time.Second
	recoveryLimit = 90 * time.Second
)

func TestSimulatedServersLoseNothingAndRecover(t *testing.T) {
	for instances := 1; instances <= maxInstances; instances++ {
		t.Run(fmt.Sprint(instances, " instances"), func(t *testing.T) {
			t.Parallel()
			var commits, elections, forced int
			for seed := *firstSeed; seed < *firstSeed+uint64(*histories); seed++ {
				s := newSimulation(seed, instances, sabotage{})
				if err := s.run(); err != nil {
					replay := newSimulation(seed, instances, sabotage{})
					replay.trace = []string{}
					_ = replay.run()
					t.Fatalf("%s\n-seed=%d: %v", strings.Join(replay.trace[max(0, len(replay.trace)-80):], "\n"), seed, err)
				}
				commits, elections = commits+len(s.acknowledged), elections+int(s.record.Epoch)
				if s.lossAccepted > 0 {
					forced++
				}
			}
			t.Logf("%d commits acknowledged, %d elections, %d histories needed the override", commits, elections, forced)
			if commits < 10**histories || elections < 2**histories {
				t.Error("the histories are too quiet to prove anything")
			}
		})
	}
}

func TestSimulationNoticesAMissingSafeguard(t *testing.T) {
	for name, test := range map[string]struct {
		sabotage
		want string
	}{
		"standbys that vote and go on acknowledging": {sabotage{noFencing: true}, "an acknowledged commit is lost"},
		"a quorum that is raised without a barrier":  {sabotage{noBarrier: true}, "the record promises"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(2000) {
				if err := newSimulation(seed, 3, test.sabotage).run(); err != nil && strings.Contains(err.Error(), test.want) {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Errorf("no history showed that %s", test.want)
		})
	}
}

func newSimulation(seed uint64, instances int, sabotage sabotage) *simulation {
	s := &simulation{
		sabotage: sabotage, random: rand.New(rand.NewPCG(seed, uint64(instances))), instances: instances,
		volumes: map[protocol.Member]*volume{}, alwaysThree: instances >= 3, record: protocol.Record{Blank: "new"},
	}
	for number := 1; number <= maxInstances; number++ {
		s.nodes[number] = &node{number: number}
	}
	return s
}

// run injects faults, stops doing so, and waits for the server to be whole again.
func (s *simulation) run() error {
	// Some histories are calm enough for long sequences to finish, and in some faults pile up.
	rate := []float64{0.015, 0.04, 0.1}[s.random.IntN(3)]
	for s.faulty = true; s.now < faultyPeriod && s.violation == nil; s.step() {
		if s.chance(rate) || s.record.Electing && s.chance(rate) {
			s.injectFault()
		}
	}
	s.faulty = false
	for calmSince, commits := s.now, len(s.acknowledged); s.violation == nil; s.step() {
		if s.whole() && len(s.acknowledged) > commits {
			s.checkNothingLost()
			break
		}
		if s.now-calmSince > recoveryLimit/2 && !s.record.Request.Force && s.beyondSafeRecovery() {
			survivor := s.survivor()
			if survivor == nil {
				break
			}
			s.edit(func(r *protocol.Record) { r.Request = protocol.Request{Successor: survivor.number, Force: true} })
			commits = 0
		}
		if s.now-calmSince > recoveryLimit {
			return errors.New("the server did not recover")
		}
	}
	return s.violation
}

func (s *simulation) step() {
	s.now += tick
	s.operate()
	if len(s.lateSwaps) > 0 && s.chance(0.2) {
		s.swap(s.lateSwaps[0])
		s.lateSwaps = s.lateSwaps[1:]
	}
	for _, index := range s.random.Perm(2 * maxInstances) {
		if n := s.nodes[index/2+1]; index%2 == 0 {
			s.runAgent(n)
		} else {
			s.runPostgres(n)
		}
	}
}

// operate plays the operator and the kubelet.
func (s *simulation) operate() {
	if len(s.record.Wanted) != s.instances {
		s.edit(func(r *protocol.Record) {
			order := append(slices.Clone(r.Wanted), 1, 2, 3, 4, 5)
			// Now and then the primary is among those to go, as when a failover races with scaling.
			s.random.Shuffle(len(r.Wanted), func(i, j int) { order[i], order[j] = order[j], order[i] })
			for r.Wanted = nil; len(r.Wanted) < s.instances; order = order[1:] {
				if !slices.Contains(r.Wanted, order[0]) {
					r.Wanted = append(r.Wanted, order[0])
				}
			}
		})
	}
	for _, n := range s.nodes[1:] {
		switch involved := s.record.Involves(n.number); {
		case !involved && n.volume != nil && s.record.Founded() && s.chance(0.2):
			s.log("instance %d removed", n.number)
			n.agent, n.postgres, n.volume = nil, nil, nil
		case involved && n.volume == nil:
			s.newVolume(n)
		case involved && n.agent == nil && s.now >= n.downUntil:
			n.agent = &agent{}
		}
	}
}

func (s *simulation) edit(change func(*protocol.Record)) {
	change(&s.record)
	s.record.Revision++
	s.log("operator: wanted %v, request %+v", s.record.Wanted, s.record.Request)
}

func (s *simulation) injectFault() {
	n := s.nodes[1+s.random.IntN(maxInstances)]
	if primary := s.nodes[s.record.Primary.Instance]; primary != nil && s.chance(0.5) {
		n = primary
	}
	until, fault := s.within(8*time.Second), s.random.IntN(14)
	s.log("fault %d on instance %d until %s", fault, n.number, until)
	switch {
	case fault == 0:
		s.crash(n)
	case fault == 1:
		n.postgres = nil
	case fault == 2 && n.agent != nil:
		n.agent.leaving = true
	case fault == 3 || fault == 4: // The agent, the server or both are paused.
		if n.agent != nil && s.chance(0.7) {
			n.agent.pausedUntil = until
		}
		if s.running(n) && s.chance(0.6) {
			n.postgres.hungSince, n.postgres.hungUntil = s.now, until
		}
	case fault == 5 || fault == 6: // A node, or the API server, is cut off.
		cut := []int{n.number, n.number, apiServer}[s.random.IntN(3)]
		for other := range s.cutUntil {
			s.cutUntil[cut][other], s.cutUntil[other][cut] = until, until
		}
	case fault == 7 || fault == 8: // Some links fail, perhaps one way only.
		for range 8 {
			s.cutUntil[s.random.IntN(maxInstances+1)][s.random.IntN(maxInstances+1)] = until
		}
	case fault == 9:
		s.instances = 1 + s.random.IntN(maxInstances)
		s.alwaysThree = s.alwaysThree && s.instances >= 3
	case fault == 10:
		s.edit(func(r *protocol.Record) { r.Request = protocol.Request{Successor: s.random.IntN(maxInstances+2) - 1} })
	case fault == 11 && s.chance(0.3):
		for _, each := range s.nodes[1:] {
			s.crash(each)
		}
	case fault == 12 && n.volume != nil && s.record.Founded() && s.chance(0.3): // A volume is lost.
		s.crash(n)
		s.newVolume(n)
		s.wiped = true
	case fault == 13 && !s.wiped && s.chance(0.3): // The record is lost.
		s.serial++
		s.record = protocol.Record{Blank: fmt.Sprint("lost-", s.serial), Wanted: s.record.Wanted}
		for _, each := range s.nodes[1:] {
			if each.volume != nil {
				s.record.Await = append(s.record.Await, each.number)
			}
		}
	}
}

// whole reports whether every wanted instance is a member that streams, under the quorum that its size promises.
func (s *simulation) whole() bool {
	r, primary := s.record, s.nodes[s.record.Primary.Instance]
	if !r.Founded() || r.Electing || len(r.Members) != s.instances || r.Quorum != s.instances/2 || r.Request != (protocol.Request{}) ||
		!s.running(primary) || !primary.postgres.admitting || s.published.instance != primary.number {
		return false
	}
	server := s.observePostgres(primary)
	return !slices.ContainsFunc(r.Members, func(member protocol.Member) bool {
		return !slices.Contains(r.Wanted, member.Instance) || member != r.Primary && !server.Streams(member)
	})
}

// beyondSafeRecovery reports whether lost volumes have left too few members for an election.
func (s *simulation) beyondSafeRecovery() bool {
	intact := slices.DeleteFunc(slices.Clone(s.record.Members), func(member protocol.Member) bool {
		return s.nodes[member.Instance].volume != s.volumes[member]
	})
	return s.wiped && s.record.Founded() && !slices.Contains(intact, s.record.Primary) && len(intact) < s.record.VotesNeeded()
}

func (s *simulation) survivor() *node {
	for _, n := range s.nodes[1:] {
		if n.volume != nil && n.volume.data != protocol.NoData && n.volume.systemID == s.record.SystemID {
			return n
		}
	}
	return nil
}
