package protocol

import "slices"

// adopt stores the newest record that the API server or a peer has shown, if it is about this volume's data.
func (m *Machine) adopt(w World) (Action, bool) {
	newest := w.Stored
	if w.Shared.Founded() && (w.Shared.NewerThan(newest) || w.Shared.SystemID != newest.SystemID) {
		newest = w.Shared
	}
	for _, peer := range w.Peers {
		// Without a record to compare with, a peer's could be that of another server's volume.
		if theirs := peer.Report.Record; newest.Founded() && theirs.SystemID == newest.SystemID && theirs.NewerThan(newest) {
			newest = theirs
		}
	}
	if !newest.Founded() {
		return Action{}, false
	}
	foreign := w.Stored.Founded() && w.Stored.SystemID != newest.SystemID || w.Data != NoData && w.SystemID != newest.SystemID
	upgraded := newest.Replaces != "" && w.Stored.SystemID == newest.Replaces && !w.Leaving
	switch {
	case upgraded && (w.Data == NoData || w.SystemID == newest.SystemID):
		return Action{Kind: Store, Record: newest}, true
	case upgraded && !w.peer(newest.Primary.Instance).Report.Leads(newest.Epoch):
		return wait("keeping the old version's data until the upgraded primary runs"), true
	case upgraded:
		return Action{Kind: Discard, Why: "the primary was upgraded"}, true
	case foreign && w.Data == Unclaimed:
		return Action{Kind: Discard, Why: "another instance founded the server"}, true
	case foreign && w.Server.Mode != Stopped:
		return Action{Kind: Stop, Why: "the volume holds another server's data"}, true
	case foreign && w.Leaving:
		return Action{Kind: Exit}, true
	case foreign:
		return wait("its volume holds another server's data; move that volume away, or delete its claim"), true
	case newest.NewerThan(w.Stored):
		return Action{Kind: Store, Record: newest}, true
	}
	return Action{}, false
}

// found replaces a blank record: with the newest that any volume holds, or else with that of a new server.
func (m *Machine) found(w World) (Action, bool) {
	if w.Shared.Blank == "" {
		return wait("waiting for the server's record"), !w.Stored.Founded()
	}
	m.sawBlank = w.Shared.Blank
	action := m.fillBlank(w)
	// A running server carries on meanwhile. It just cannot change the record.
	return action, action.Kind != Wait || !w.Stored.Founded() || w.Server.Mode == Stopped
}

func (m *Machine) fillBlank(w World) Action {
	blank, newest, hasData := w.Shared, w.Stored, false
	for _, instance := range blank.Await {
		// A swap may be on its way back to an agent until that agent has seen the blank.
		if instance != w.Self.Instance && w.peer(instance).Report.SawBlank != blank.Blank {
			return wait("the server's record is lost; waiting for every kept volume to be read")
		}
	}
	for _, peer := range w.Peers {
		if peer.Report.Record.NewerThan(newest) {
			newest = peer.Report.Record
		}
		hasData = hasData || peer.Report.Data == Writable || peer.Report.Data == Replicated
	}
	switch {
	case newest.Founded():
		newest.Wanted = blank.Wanted
		return swap(blank, newest, "restoring the record from the volumes")
	case w.Data == Unclaimed || w.Data == Writable:
		return swap(blank, Record{
			Epoch: 1, Electing: true, SystemID: w.SystemID, Origin: w.Origin, Primary: w.Self, Members: []Member{w.Self},
			Forming: true, Forks: []Fork{{Timeline: 1}}, Wanted: blank.Wanted,
		}, "founding the server")
	case hasData || w.Data != NoData:
		return wait("volumes hold data but no record of their primary")
	case w.Founder != 0 && w.Founder != w.Self.Instance:
		return wait("another instance is restoring the data")
	case w.Founder == 0 && slices.ContainsFunc(w.Peers, func(p Peer) bool { return p.Alive(w.Now) && foundsBefore(p, w.Self) }):
		return wait("another instance is founding the server")
	}
	return Action{Kind: Initialize, Why: "this is a new server"}
}

// foundsBefore only saves work: if several run initdb, the first swap wins.
func foundsBefore(peer Peer, self Member) bool {
	return !peer.Report.Leaving && (peer.Report.Data == Unclaimed || peer.Instance < self.Instance)
}
