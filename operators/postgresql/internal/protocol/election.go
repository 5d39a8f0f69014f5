package protocol

import (
	"fmt"
	"slices"
)

// suspects reports whether this member has given up on the recorded primary.
func (m *Machine) suspects(w World) bool {
	r := w.Stored
	if !r.Founded() || r.Electing || w.Leaving || !w.isMember(w.Self) || w.Data == NoData {
		return false
	}
	if r.Primary == w.Self {
		return !m.claims(w)
	}
	peer := w.peer(r.Primary.Instance)
	if !peer.Alive(w.Now) {
		return r.Primary.Instance == w.Self.Instance || peer.Heard > 0 || w.Now > startupGrace
	}
	theirs := peer.Report
	// A successor would fill its own volume with the same writes, and so would the next.
	knowsItWon := !theirs.Cramped && theirs.Record.Epoch == r.Epoch && !theirs.Record.Electing
	return theirs.Member != r.Primary || theirs.Server.Hung >= HangLimit || knowsItWon && !theirs.Claims
}

// mayOpen reports whether enough members agree to finish an election. Opening one that cannot finish
// would fence a primary that may still be serving, for nothing.
func (m *Machine) mayOpen(w World) bool {
	if !m.suspects(w) {
		return false
	}
	agree := []Member{w.Self}
	for _, peer := range w.Peers {
		if theirs := peer.Report; peer.Alive(w.Now) && theirs.Suspects && theirs.Record.Epoch == w.Stored.Epoch && w.isMember(theirs.Member) {
			agree = append(agree, theirs.Member)
		}
	}
	return w.Stored.covers(agree)
}

// elect votes, and then elects this member if that is safe and no better candidate is about to be.
func (m *Machine) elect(w World) Action {
	r := w.Stored
	if w.Data == NoData {
		return wait("it has no data, and waits for a primary to clone")
	}
	if m.vote == nil {
		return Action{Kind: Fence, Why: "an election is open"}
	}
	self := m.Report(w)
	if r.Request == (Request{Successor: w.Self.Instance, Force: true}) && !m.vote.Incomplete {
		next := elected(w, self)
		next.Members, next.Quorum, next.Forming = []Member{w.Self}, 0, false
		return swap(r, next, "promotion was forced")
	}
	poll := newPoll(w, self)
	if !w.isMember(w.Self) || !poll.canWin(self, false) {
		return wait(fmt.Sprintf("waiting for an election: %d of the %d votes needed are in", poll.count(), r.VotesNeeded()))
	}
	if poll.hasBetterThan(self, w.Now-m.began < peerGrace) && w.Now-m.began < favouriteGrace {
		return wait("waiting for a better candidate")
	}
	return swap(r, elected(w, self), "this instance holds every acknowledged commit")
}

// elected closes the election. Only the author of the newest timeline may continue it; anyone else reserves a new one.
func elected(w World, winner Report) Record {
	r := w.Stored
	switch {
	case winner.Member == r.Primary:
	case handedOver(w):
		r.Switchovers++
	default:
		r.Failovers++
	}
	r.Electing, r.Primary, r.Request = false, winner.Member, Request{}
	if !continuesTimeline(r, winner.Data, winner.Vote) {
		kept := r.Forks[max(0, len(r.Forks)-keptForks+1):]
		r.Forks = slices.Concat(kept, []Fork{{Timeline: max(r.Timeline(), winner.Vote.Position.Timeline) + 1, From: winner.Vote.Position}})
	}
	return r
}

// handedOver reports whether the former primary stepped down on purpose: it was asked to, scaled away, or told to stop.
func handedOver(w World) bool {
	r := w.Stored
	asked := r.Request != Request{} && r.Request.Successor != r.Primary.Instance
	return !r.Request.Force && (asked || !w.isWanted(r.Primary) || w.peer(r.Primary.Instance).Report.Leaving)
}

func continuesTimeline(r Record, data Data, vote Vote) bool {
	return data == Writable && vote.Position.Timeline == r.Timeline()
}

// poll is one member's view of an open election.
type poll struct {
	record Record
	// voters have voted, or are alive and about to.
	voters []Report
	alive  []Member
}

func newPoll(w World, self Report) poll {
	p := poll{record: w.Stored}
	for _, peer := range append(slices.Clone(w.Peers), Peer{Report: self}) {
		report := peer.Report
		alive := report.Member == w.Self || peer.Alive(w.Now)
		if w.isMember(report.Member) && (p.voted(report) || alive && report.Data != NoData) {
			p.voters = append(p.voters, report)
		}
		if alive {
			p.alive = append(p.alive, report.Member)
		}
	}
	return p
}

// voted ignores a vote from a timeline that no election handed out, as after a promotion by hand.
func (p poll) voted(r Report) bool {
	return r.Vote.Epoch == p.record.Epoch && r.Vote.Position.Timeline <= p.record.Timeline()
}

func (p poll) count() (votes int) {
	for _, voter := range p.voters {
		if p.voted(voter) {
			votes++
		}
	}
	return votes
}

// canWin reports whether the members that hold no more than the candidate are enough.
// With hope, votes that are not in yet are taken to favour it.
func (p poll) canWin(candidate Report, hope bool) bool {
	if candidate.Leaving || candidate.Full || p.voted(candidate) && candidate.Vote.Incomplete {
		return false
	}
	var behind []Member
	for _, voter := range p.voters {
		known := p.voted(voter) && p.voted(candidate)
		if known && voter.Vote.Position.Compare(candidate.Vote.Position) <= 0 || !known && hope {
			behind = append(behind, voter.Member)
		}
	}
	return p.record.covers(behind)
}

// hasBetterThan reports whether a live member is preferred to self and may yet win.
func (p poll) hasBetterThan(self Report, awaitEquals bool) bool {
	return slices.ContainsFunc(p.voters, func(other Report) bool {
		if other.Member == self.Member || !slices.Contains(p.alive, other.Member) || !p.canWin(other, true) {
			return false
		}
		if p.rank(other) != p.rank(self) {
			return p.rank(other) > p.rank(self)
		}
		if !p.voted(other) {
			return awaitEquals
		}
		// The furthest wins, so that nobody has to rewind.
		order := other.Vote.Position.Compare(self.Vote.Position)
		return order > 0 || order == 0 && other.Member.Instance < self.Member.Instance
	})
}

// rank prefers the requested successor, then a wanted instance, then a running standby, which needs no
// crash recovery, then the former primary.
func (p poll) rank(r Report) int {
	return Rank(
		r.Member.Instance == p.record.Request.Successor,
		slices.Contains(p.record.Wanted, r.Member.Instance),
		r.Server.Mode == Standby && r.Server.Hung == 0,
		r.Member == p.record.Primary,
	)
}

// Rank turns merits into a number, in which each outweighs all that follow it.
func Rank(merits ...bool) (rank int) {
	for _, merit := range merits {
		rank *= 2
		if merit {
			rank++
		}
	}
	return rank
}
