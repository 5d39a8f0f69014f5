package protocol

import (
	"slices"
	"time"
)

// World is what one agent sees. All but its own volume may be out of date.
type World struct {
	// Now is the time since the agent started.
	Now  time.Duration
	Self Member
	// Stored is the record on the agent's volume.
	Stored Record
	// Shared is the last record seen in the API server.
	Shared Record
	// SystemID identifies the data on the volume.
	SystemID string
	Origin   Origin
	Data     Data
	Server   Server
	// Founder, unless it is 0, is the only instance that may create a new server's data.
	Founder int
	// Full says that the volume has too little room for the server to start, and Cramped that it has had little lately.
	Full, Cramped bool
	// Leaving is set once the pod has been told to stop.
	Leaving bool
	// Peers are the other instances that have an address, in order.
	Peers []Peer
}

// Data is the state of a data directory.
type Data string

// The states of a data directory.
const (
	NoData Data = ""
	// Unclaimed data is fresh from initdb. It is thrown away if another instance founds the server.
	Unclaimed Data = "unclaimed"
	// Writable data last ran as a primary.
	Writable Data = "writable"
	// Replicated data last ran as a standby.
	Replicated Data = "replicated"
)

// Mode is what the PostgreSQL process is doing.
type Mode string

// The modes.
const (
	Stopped Mode = ""
	// Starting is a standby that answers no query yet.
	Starting Mode = "starting"
	Standby  Mode = "standby"
	Primary  Mode = "primary"
)

// Server is what the agent knows of its PostgreSQL process.
type Server struct {
	Mode Mode `json:"mode,omitempty"`
	// Hung is how long it, or its disk, has been failing to answer.
	Hung time.Duration `json:"hung,omitempty"`
	// LSN is how far a primary has flushed, or a standby has replayed.
	LSN LSN `json:"lsn,omitempty"`
	// OldestLSN is the start of the WAL that a primary can still send.
	OldestLSN LSN `json:"oldestLSN,omitempty"`
	// Replicas are the standbys that have caught up with a primary and stream from it.
	Replicas []Replica `json:"replicas,omitempty"`
}

// Replica is a standby as its primary sees it.
type Replica struct {
	Member  Member `json:"member"`
	Sent    LSN    `json:"sent"`
	Flushed LSN    `json:"flushed"`
}

// Streams reports whether a member streams from this server.
func (s Server) Streams(member Member) bool {
	return slices.ContainsFunc(s.Replicas, func(r Replica) bool { return r.Member == member })
}

func (s Server) countStreaming(members []Member) (count int) {
	for _, member := range members {
		if s.Streams(member) {
			count++
		}
	}
	return count
}

// Vote is a member's promise to acknowledge nothing for an earlier epoch, and the WAL that it holds.
type Vote struct {
	Epoch    int64    `json:"epoch"`
	Position Position `json:"position"`
	// Incomplete data needs more WAL before it can start. It counts as a vote but cannot be elected.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Report is what an agent tells its peers.
type Report struct {
	Member  Member `json:"member"`
	Record  Record `json:"record"`
	Data    Data   `json:"data,omitempty"`
	Server  Server `json:"server"`
	Leaving bool   `json:"leaving,omitempty"`
	Full    bool   `json:"full,omitempty"`
	Cramped bool   `json:"cramped,omitempty"`
	// SawBlank is the blank record that it has seen. Its Record is then final until that is replaced.
	SawBlank string `json:"sawBlank,omitempty"`
	Vote     Vote   `json:"vote,omitzero"`
	// Suspects says that it has given up on the primary of Record.
	Suspects bool `json:"suspects,omitempty"`
	// Claims says that it is the primary of Record, or is becoming it.
	Claims bool `json:"claims,omitempty"`
	// Admitting says that it is a primary that takes clients.
	Admitting bool `json:"admitting,omitempty"`
}

// Leads reports whether the sender runs as the primary of an epoch.
func (r Report) Leads(epoch int64) bool {
	return r.Claims && r.Record.Epoch == epoch && r.Server.Mode == Primary
}

// Peer is another agent.
type Peer struct {
	Instance int
	// Report is the last one received, at the time Heard. Both are zero until there is one.
	Report Report
	Heard  time.Duration
	// Refused says that its address has refused a connection since.
	Refused bool
}

// Limits on patience. They trade the speed of a failover against false alarms, which cost a blip and no data.
const (
	// HeartbeatInterval is the longest that a working agent stays silent.
	HeartbeatInterval = 200 * time.Millisecond
	silenceLimit      = 2 * time.Second
	// startupGrace lets the recorded primary return when all instances start together.
	startupGrace = 3 * time.Second
	// HangLimit is how long a primary may hang before its standbys replace it.
	HangLimit = 2 * time.Second
	// RestartLimit is how long a server may hang before its own agent kills it.
	RestartLimit = 30 * time.Second
	// peerGrace and favouriteGrace are how long a candidate waits for the vote of an equal and of a better one.
	peerGrace      = 200 * time.Millisecond
	favouriteGrace = 3 * time.Second
	quorumGrace    = 3 * time.Second
	stallLimit     = 10 * time.Second
	handoverLimit  = 5 * time.Second
	// republishInterval is how often a primary checks that the Service and the labels still name it.
	republishInterval = 10 * time.Second
)

// Alive reports whether the peer has been heard lately.
func (p Peer) Alive(now time.Duration) bool {
	return p.Heard > 0 && !p.Refused && now-p.Heard < silenceLimit
}

func (w World) peer(instance int) Peer {
	for _, peer := range w.Peers {
		if peer.Instance == instance {
			return peer
		}
	}
	return Peer{}
}

// Leader returns the report of the peer that runs as the primary of the stored record.
func (w World) Leader() (Report, bool) {
	peer := w.peer(w.Stored.Primary.Instance)
	return peer.Report, peer.Alive(w.Now) && peer.Report.Leads(w.Stored.Epoch) && peer.Report.Server.Hung < HangLimit
}

func (w World) isMember(member Member) bool { return slices.Contains(w.Stored.Members, member) }

func (w World) isWanted(member Member) bool { return slices.Contains(w.Stored.Wanted, member.Instance) }
