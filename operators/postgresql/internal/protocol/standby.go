package protocol

// rewindAttempts is how often a rewind may fail or fall short, over at least stallLimit, before the data is cloned afresh.
const rewindAttempts = 3

// follow makes this instance a streaming standby of the recorded primary.
func (m *Machine) follow(w World) Action {
	r := w.Stored
	leader, ok := w.Leader()
	switch {
	case !r.Involves(w.Self.Instance):
		return wait("this instance is being removed")
	case !ok:
		m.progressed = w.Now
		return wait("waiting for the primary")
	case w.Data == NoData:
		return Action{Kind: Clone, Primary: r.Primary, Why: "this instance has no data"}
	case m.following:
		return m.watchStream(w, leader)
	case m.vote == nil:
		return Action{Kind: Fence, Why: "finding the end of its WAL"}
	}
	diverged := !r.leadsTo(m.vote.Position)
	switch {
	case diverged && (m.rewinds < rewindAttempts || w.Now-m.firstRewind < stallLimit):
		return Action{Kind: Rewind, Primary: r.Primary, Why: "it holds WAL that the primary lacks"}
	case diverged:
		return Action{Kind: Discard, Why: "it cannot be rewound"}
	case m.vote.Position.LSN < leader.Server.OldestLSN:
		return Action{Kind: Discard, Why: "the primary no longer has the WAL that it needs"}
	}
	m.replayed = m.vote.Position.LSN
	return Action{Kind: Follow, Primary: r.Primary}
}

// watchStream restarts a standby that makes no progress, so that follow takes a fresh look at its WAL.
// A stall alone never discards data: its cause may be the network.
func (m *Machine) watchStream(w World, leader Report) Action {
	streams := leader.Server.Streams(w.Self)
	recovering := w.Server.Mode == Starting && m.replayed >= leader.Server.OldestLSN
	if streams || recovering || w.Server.Mode == Standby && w.Server.LSN != m.replayed {
		m.progressed = w.Now
	}
	if w.Server.Mode == Standby {
		m.replayed = w.Server.LSN
	}
	switch {
	case w.Now-m.progressed > stallLimit:
		return Action{Kind: Stop, Why: "it has stopped streaming"}
	case !streams:
		return wait("catching up with the primary")
	}
	return wait("")
}
