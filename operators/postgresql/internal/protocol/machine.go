package protocol

import "time"

// Machine is one agent's memory. Its zero value is right for a new process: what must outlive one is in World.
type Machine struct {
	// epoch is the one that the rest of term describes.
	epoch int64
	term
	sawBlank string
	// unsure is the revision that a failed swap may yet replace.
	unsure int64
	// stoppedAt is when a leaving agent's server had stopped.
	stoppedAt time.Duration
}

// term is what an agent remembers within one epoch.
type term struct {
	began time.Duration
	// vote is valid from a fence until the data next changes.
	vote *Vote
	// stood says that it voted while the election was open, so a win in this epoch is not one that it has used.
	stood bool

	started, resigned, admitting bool
	// rule is the last one given to PostgreSQL. It is known to be in force only while barrier is set.
	rule       CommitRule
	barrier    LSN
	quorumSeen time.Duration
	published  bool
	publishAt  time.Duration

	following   bool
	rewinds     int
	firstRewind time.Duration
	replayed    LSN
	progressed  time.Duration
}

// Step returns what to do next. The caller does it, calls Done, looks at the world again and repeats.
func (m *Machine) Step(w World) Action {
	m.observe(w)
	if w.Full && w.Server.Mode == Stopped && w.Data != NoData {
		if w.Leaving {
			return Action{Kind: Exit}
		}
		return wait("its volume is full")
	}
	if action, ok := m.adopt(w); ok {
		return action
	}
	r := w.Stored
	switch {
	case w.Server.Mode == Primary && !m.claims(w):
		return Action{Kind: Kill, Why: "this instance is no longer the primary"}
	case w.Server.Hung >= RestartLimit && w.Server.Mode != Stopped:
		return Action{Kind: Kill, Why: "the server hangs"}
	case w.Leaving:
		return m.leave(w)
	}
	if action, ok := m.found(w); ok {
		return action
	}
	switch {
	case !r.Electing && r.Request == Request{Successor: w.Self.Instance, Force: true} && w.Data != NoData && !m.admitting:
		return swap(r, r.opened(), "promotion was forced")
	case r.Electing:
		return m.elect(w)
	case m.claims(w):
		return m.lead(w)
	case m.mayOpen(w) && w.Cramped && r.Primary == w.Self && r.Request == Request{} && w.isWanted(w.Self):
		next := r.opened()
		next.Request.Successor = w.Self.Instance
		return swap(r, next, "it stopped for lack of room")
	case m.mayOpen(w):
		return swap(r, r.opened(), "the primary is gone")
	}
	return m.follow(w)
}

// observe keeps the memory in step with the world.
func (m *Machine) observe(w World) {
	if w.Stored.Epoch != m.epoch {
		m.epoch, m.term = w.Stored.Epoch, term{began: w.Now}
	}
	if w.Server.Mode == Stopped {
		m.resigned = m.resigned || m.started
		m.admitting, m.following = false, false
	}
}

// Done tells the machine how the action from Step ended. w is the world that Step was given.
func (m *Machine) Done(w World, action Action, result Result) {
	switch action.Kind {
	case Swap:
		if result.Failed {
			m.unsure = action.Base.Revision
		}
	case Fence:
		m.following = false
		if !result.Failed {
			m.vote = &Vote{Epoch: m.epoch, Position: result.Position, Incomplete: result.Incomplete}
			m.stood = w.Stored.Electing
		}
	case Follow:
		m.vote, m.following, m.progressed = nil, !result.Failed, w.Now
	case Rewind:
		m.vote = nil
		if m.rewinds++; m.rewinds == 1 {
			m.firstRewind = w.Now
		}
	case Discard, Clone:
		m.vote, m.rewinds = nil, 0
	case Resume, Promote:
		m.vote, m.started, m.resigned, m.rule = nil, true, result.Failed, action.Commit
	case Enforce:
		m.rule, m.barrier = action.Commit, result.Barrier
	case Admit:
		m.admitting, m.quorumSeen = !result.Failed, w.Now
	case Dismiss:
		// Dismissed sessions leave commits that no standby has, so clients must wait for a new barrier.
		m.admitting, m.barrier = result.Failed, 0
	case Publish:
		m.published, m.publishAt = m.published || !result.Failed, w.Now+republishInterval
		if !m.published {
			m.publishAt = w.Now + HeartbeatInterval
		}
	case Wait, Store, Initialize, Stop, Kill, Exit:
	}
}

// Report returns what to tell the peers. Call it after Step, with the same world.
func (m *Machine) Report(w World) Report {
	report := Report{
		Member: w.Self, Record: w.Stored, Data: w.Data, Server: w.Server, Leaving: w.Leaving, Full: w.Full, Cramped: w.Cramped, SawBlank: m.sawBlank,
		Suspects: m.suspects(w), Claims: m.claims(w), Admitting: m.admitting,
	}
	if m.vote != nil {
		report.Vote = *m.vote
	}
	return report
}

// Published reports whether this instance takes clients and the read-write Service has been pointed at it.
func (m *Machine) Published() bool { return m.admitting && m.published }

// claims reports whether this process won the current epoch and has not given it up. A win is used once:
// after any stop, only another election can confirm that nobody else has been elected meanwhile.
func (m *Machine) claims(w World) bool {
	return w.Stored.Founded() && !w.Stored.Electing && w.Stored.Primary == w.Self && m.stood && !m.resigned
}
