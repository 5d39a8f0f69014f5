package protocol

import "slices"

// lead takes the winner of an election to serving clients, and keeps it there.
func (m *Machine) lead(w World) Action {
	r := w.Stored
	if !m.started {
		rule := CommitRule{Standbys: r.Standbys(), Quorum: r.Quorum}
		if continuesTimeline(r, w.Data, *m.vote) {
			return Action{Kind: Resume, Commit: rule, Why: "elected again"}
		}
		return Action{Kind: Promote, Commit: rule, Fork: r.Forks[len(r.Forks)-1], Why: "elected"}
	}
	if action, ok := m.guardClients(w); ok {
		return action
	}
	if action, ok := m.reconfigure(w); ok {
		return action
	}
	if !m.admitting {
		return wait("waiting for standbys to confirm its WAL")
	}
	return m.handOver(w)
}

// guardClients admits clients once a quorum holds all that they could read, and frees them when it is lost.
func (m *Machine) guardClients(w World) (Action, bool) {
	if w.Server.countStreaming(m.rule.Standbys) >= m.rule.Quorum {
		m.quorumSeen = w.Now
	}
	switch {
	case !m.admitting && m.barrierPassed(w) && !w.Stored.Forming:
		return Action{Kind: Admit, Why: "a quorum holds its WAL"}, true
	case m.admitting && w.Now-m.quorumSeen > quorumGrace:
		return Action{Kind: Dismiss, Why: "too few standbys stream"}, true
	case m.barrier == 0:
		return Action{Kind: Enforce, Commit: m.rule}, true
	case m.admitting && w.Now >= m.publishAt:
		return Action{Kind: Publish}, true
	}
	return Action{}, false
}

// handOver steps down for a successor when asked to, or when this instance is being scaled away.
func (m *Machine) handOver(w World) Action {
	r := w.Stored
	restart := r.Request == Request{Successor: w.Self.Instance}
	switch {
	case restart || r.Request != Request{} && !r.Request.Force && hasSuccessor(w, r.Request.Successor):
		return Action{Kind: Stop, Why: "a switchover was requested"}
	case r.Request != Request{}:
		next := r
		next.Request = Request{}
		return swap(r, next, "dropping a request that no longer fits")
	case !w.isWanted(w.Self) && hasSuccessor(w, AnyInstance):
		return Action{Kind: Stop, Why: "this instance is being removed"}
	}
	return wait("")
}

// hasSuccessor reports whether the given instance, or any, could take over from a running primary at once.
func hasSuccessor(w World, instance int) bool {
	return slices.ContainsFunc(w.Peers, func(peer Peer) bool {
		return (instance == AnyInstance || instance == peer.Instance) && canSucceed(w, peer) && w.Server.Streams(peer.Report.Member)
	})
}

func canSucceed(w World, peer Peer) bool {
	theirs := peer.Report
	return peer.Alive(w.Now) && !theirs.Leaving && theirs.Server.Mode == Standby && w.isMember(theirs.Member) && w.isWanted(theirs.Member)
}

// leave stops the server. A primary with a successor stays to open the election and vote, since its vote alone is
// enough. One without leaves the record as it is.
func (m *Machine) leave(w World) Action {
	r := w.Stored
	wasPrimary := r.Founded() && r.Primary == w.Self
	if w.Server.Mode != Stopped {
		return Action{Kind: Stop, Why: "the pod is stopping"}
	}
	m.resigned = true
	heir := slices.ContainsFunc(w.Peers, func(peer Peer) bool { return canSucceed(w, peer) })
	if m.stoppedAt == 0 {
		m.stoppedAt = w.Now
	}
	switch {
	case !wasPrimary || !heir || w.Now-m.stoppedAt > handoverLimit:
		return Action{Kind: Exit}
	case !r.Electing:
		return swap(r, r.opened(), "handing over")
	case m.vote == nil:
		return Action{Kind: Fence, Why: "handing over"}
	}
	return wait("handing over")
}
