package protocol_test

import (
	"fmt"
	"slices"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// agent is one process's worth of memory around the real Machine.
type agent struct {
	machine protocol.Machine
	// clock stands still while the agent is paused, as the real one does.
	clock       time.Duration
	pausedUntil time.Duration
	leaving     bool
	shared      protocol.Record
	peers       [maxInstances + 1]protocol.Peer
	report      *protocol.Report

	// doing was decided on in the world saw, and takes effect later, when that may be long out of date.
	doing *protocol.Action
	saw   protocol.World
}

func (s *simulation) awake(n *node) bool { return n.agent != nil && s.now >= n.agent.pausedUntil }

func (s *simulation) runAgent(n *node) {
	if !s.awake(n) {
		return
	}
	a := n.agent
	a.clock += tick
	s.listen(n)
	for range 4 {
		if a.doing == nil {
			a.saw = s.world(n)
			action := a.machine.Step(a.saw)
			a.doing, a.report = &action, new(a.machine.Report(a.saw))
		}
		action := *a.doing
		if action.Kind != protocol.Wait && s.mishap(0.4) {
			return
		}
		if a.doing = nil; action.Kind == protocol.Wait {
			return
		}
		result := s.perform(n, action)
		s.log("instance %d: %s (%s) failed=%v", n.number, action.Kind, action.Why, result.Failed)
		if n.agent == nil || s.mishap(0.003) {
			s.crash(n)
			return
		}
		if a.machine.Done(a.saw, action, result); result.Failed {
			return
		}
	}
}

// listen delivers the record and the peers' reports, often late.
func (s *simulation) listen(n *node) {
	a := n.agent
	if s.reaches(apiServer, n.number) && !s.mishap(0.6) {
		a.shared = s.record
	}
	for _, other := range s.nodes[1:] {
		peer := &a.peers[other.number]
		switch {
		case other == n || !s.reaches(other.number, n.number) || s.mishap(0.3):
		case other.agent == nil:
			peer.Refused = peer.Heard > 0
		case s.awake(other) && other.agent.report != nil:
			*peer = protocol.Peer{Instance: other.number, Report: *other.agent.report, Heard: a.clock}
		}
	}
}

func (s *simulation) world(n *node) protocol.World {
	a, v := n.agent, n.volume
	w := protocol.World{
		Now: a.clock, Self: v.member, Stored: v.record, Shared: a.shared, SystemID: v.systemID, Data: v.data,
		Server: s.observePostgres(n), Leaving: a.leaving, Peers: make([]protocol.Peer, 0, maxInstances),
	}
	for _, peer := range a.peers {
		if peer.Heard > 0 {
			w.Peers = append(w.Peers, peer)
		}
	}
	return w
}

func (s *simulation) crash(n *node) {
	n.agent, n.postgres, n.downUntil = nil, nil, s.within(4*time.Second)
}

func (s *simulation) perform(n *node, action protocol.Action) protocol.Result {
	v, ok := n.volume, true
	switch action.Kind {
	case protocol.Store:
		if v.record = action.Record; v.data == protocol.Unclaimed {
			v.data = protocol.Writable
		}
	case protocol.Swap:
		ok = s.sendSwap(n, action)
	case protocol.Initialize:
		s.initialize(n)
	case protocol.Discard:
		s.discard(n)
	case protocol.Clone, protocol.Rewind:
		ok = s.copyFromPrimary(n, action)
	case protocol.Fence:
		return s.fence(n)
	case protocol.Follow:
		if ok = v.data != protocol.NoData; ok {
			n.postgres, v.data = &postgres{source: action.Primary.Instance}, protocol.Replicated
		}
	case protocol.Resume, protocol.Promote:
		ok = s.becomePrimary(n, action)
	case protocol.Enforce, protocol.Admit, protocol.Dismiss:
		return s.configure(n, action)
	case protocol.Publish:
		if ok = s.reaches(n.number, apiServer) && s.published.epoch <= v.record.Epoch; ok {
			s.published.epoch, s.published.instance = v.record.Epoch, n.number
		}
	case protocol.Stop:
		for _, standby := range s.nodes[1:] {
			if s.running(standby) && standby.postgres.source == n.number {
				s.replicate(standby)
			}
		}
		n.postgres = nil
	case protocol.Kill:
		n.postgres = nil
	case protocol.Exit:
		s.crash(n)
	case protocol.Wait:
	}
	return protocol.Result{Failed: !ok}
}

func (s *simulation) sendSwap(n *node, action protocol.Action) bool {
	if !s.reaches(n.number, apiServer) {
		return false
	}
	if s.mishap(0.1) {
		s.lateSwaps = append(s.lateSwaps, action)
		return false
	}
	swapped := s.swap(action)
	if !s.reaches(apiServer, n.number) || s.mishap(0.1) {
		return false
	}
	n.agent.shared = s.record
	return swapped
}

func (s *simulation) initialize(n *node) {
	if n.volume.record.Founded() {
		s.violate("instance %d ran initdb for a server that has had data", n.number)
	}
	s.write(n.volume, 1)
	n.volume.data, n.volume.systemID = protocol.Unclaimed, fmt.Sprint("system-", s.serial)
}

func (s *simulation) discard(n *node) {
	record := n.volume.record
	s.newVolume(n)
	n.volume.record = record
}

func (s *simulation) copyFromPrimary(n *node, action protocol.Action) bool {
	source := s.nodes[action.Primary.Instance]
	n.postgres = nil
	if !s.running(source) || !s.reaches(n.number, source.number) || action.Kind == protocol.Rewind && n.volume.data == protocol.NoData {
		return false
	}
	if s.mishap(0.1) {
		if action.Kind == protocol.Rewind {
			s.discard(n)
		}
		return false
	}
	n.volume.wal, n.volume.data, n.volume.systemID = slices.Clone(source.volume.wal), protocol.Replicated, source.volume.systemID
	return true
}

func (s *simulation) fence(n *node) protocol.Result {
	if n.volume.data == protocol.NoData {
		return protocol.Result{Failed: true}
	}
	if !s.running(n) || n.postgres.primary {
		n.postgres = nil
	} else if !s.noFencing {
		n.postgres.source = 0
	}
	return protocol.Result{Position: n.volume.end()}
}

func (s *simulation) becomePrimary(n *node, action protocol.Action) bool {
	v := n.volume
	n.postgres = nil
	if v.data == protocol.NoData || s.mishap(0.1) {
		return false
	}
	v.data = protocol.Writable
	timeline := v.end().Timeline
	if action.Kind == protocol.Promote {
		if timeline = action.Fork.Timeline; v.end() != action.Fork.From && !s.noFencing {
			s.violate("instance %d was promoted at %v, having voted with %v", n.number, v.end(), action.Fork.From)
		}
		if s.mishap(0.1) {
			return false // Before the first record of the new timeline.
		}
		s.write(v, timeline)
	}
	n.postgres = &postgres{
		primary: true, epoch: v.record.Epoch, timeline: timeline, rule: action.Commit,
		flushed: map[protocol.Member]protocol.LSN{}, heard: map[protocol.Member]time.Duration{},
	}
	return true
}

func (s *simulation) configure(n *node, action protocol.Action) (result protocol.Result) {
	if !s.running(n) || s.mishap(0.05) {
		return protocol.Result{Failed: true}
	}
	switch pg := n.postgres; action.Kind {
	case protocol.Enforce:
		pg.rule, result.Barrier = action.Commit, s.write(n.volume, pg.timeline).lsn
		if s.noBarrier {
			result.Barrier = 1
		}
	case protocol.Admit:
		pg.admitting = true
	default:
		pg.admitting, pg.waiting = false, nil
	}
	if s.mishap(0.05) {
		return protocol.Result{Failed: true} // It took effect all the same.
	}
	return result
}
