package protocol

import "slices"

// reconfigure moves the record and PostgreSQL towards the wanted commit rule, one step at a time.
//
// Elections trust the record, so it must never promise more than PostgreSQL enforces. It is loosened first (more
// members, a lower quorum), then PostgreSQL changes, and it is tightened last, once the new quorum holds everything
// that was acknowledged under the old rule.
func (m *Machine) reconfigure(w World) (Action, bool) {
	r, target := w.Stored, targetRule(w)
	loose, tight := r, r
	loose.Members, loose.Quorum = sortedMembers(r.Members, target.Standbys), min(r.Quorum, target.Quorum)
	tight.Members, tight.Quorum = sortedMembers([]Member{w.Self}, target.Standbys), target.Quorum
	tight.Forming = r.Forming && len(r.Wanted) > 2 && target.Quorum < len(r.Wanted)/2
	enforced := m.rule.Quorum == target.Quorum && slices.Equal(m.rule.Standbys, target.Standbys)

	switch {
	case !sameMembership(r, loose):
		return swap(r, loose, "adding voters or lowering the quorum"), true
	case !enforced && m.unsure >= r.Revision:
		return swap(r, r, "making sure that an unanswered change can no longer land"), true
	case !enforced:
		return Action{Kind: Enforce, Commit: target, Why: "the commit rule changed"}, true
	case !sameMembership(r, tight) && m.barrierPassed(w):
		return swap(r, tight, "removing voters or raising the quorum"), true
	}
	return Action{}, false
}

func sameMembership(a, b Record) bool {
	return a.Quorum == b.Quorum && a.Forming == b.Forming && slices.Equal(a.Members, b.Members)
}

// targetRule is the commit rule that fits the wanted instances and the standbys that stream now.
func targetRule(w World) CommitRule {
	r := w.Stored
	var candidates []Member
	for _, member := range r.Standbys() {
		if peer := w.peer(member.Instance); !peer.Alive(w.Now) || peer.Report.Member == member {
			candidates = append(candidates, member)
		}
	}
	for _, replica := range w.Server.Replicas {
		if w.peer(replica.Member.Instance).Report.Member == replica.Member {
			candidates = append(candidates, replica.Member)
		}
	}
	standbys := slices.DeleteFunc(sortedMembers(candidates), func(member Member) bool {
		return !w.isWanted(member) || member.Instance == w.Self.Instance
	})

	streaming, full := w.Server.countStreaming(standbys), len(r.Wanted)/2
	quorum := min(full, (len(standbys)+1)/2, streaming)
	if len(r.Wanted) > 2 {
		// Only two instances trade durability for availability. Three or more never do.
		quorum = max(quorum, min(r.Quorum, full))
	}
	if streaming < quorum {
		return CommitRule{Standbys: r.Standbys(), Quorum: min(r.Quorum, quorum)}
	}
	return CommitRule{Standbys: standbys, Quorum: quorum}
}

// barrierPassed reports whether a quorum under the enforced rule has flushed its barrier. It also waits for every
// WAL sender to have sent it, since a sender that has not moved may still release commits by the previous rule.
func (m *Machine) barrierPassed(w World) bool {
	flushed := 0
	for _, replica := range w.Server.Replicas {
		if m.admitting && replica.Sent < m.barrier {
			return false
		}
		if replica.Flushed >= m.barrier && slices.Contains(m.rule.Standbys, replica.Member) {
			flushed++
		}
	}
	return m.barrier > 0 && flushed >= m.rule.Quorum
}
