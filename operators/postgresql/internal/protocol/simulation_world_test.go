package protocol_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	tick         = 100 * time.Millisecond
	maxInstances = 5
	// apiServer is the API server's number on the simulated network, where instances are 1 to maxInstances.
	apiServer = 0
)

// sabotage takes a safeguard out of the simulated agents, to show that the checks notice.
type sabotage struct{ noFencing, noBarrier bool }

// simulation is a server: agents that run the real Machine, over models of PostgreSQL, the network, the API server
// and the operator.
type simulation struct {
	sabotage
	random *rand.Rand
	now    time.Duration
	nodes  [maxInstances + 1]*node
	// cutUntil[a][b] is when a can next reach b.
	cutUntil [maxInstances + 1][maxInstances + 1]time.Duration

	record protocol.Record
	// lateSwaps have timed out for their agents, and may still reach the API server.
	lateSwaps []protocol.Action
	instances int
	// volumes has every copy of the data that ever was. A discarded one stays as it last was.
	volumes map[protocol.Member]*volume
	serial  int

	faulty bool
	// wiped says that a volume was lost. The record is not lost after that, since that volume may have had the newest.
	wiped bool
	// alwaysThree says that the server has never been asked for fewer than three instances.
	alwaysThree  bool
	acknowledged []commit
	// latest is the acknowledged commit furthest along the WAL.
	latest       commit
	electedEpoch int64
	// lossAccepted is the epoch of the last forced promotion, before which nothing is promised.
	lossAccepted int64
	published    struct {
		epoch    int64
		instance int
	}
	violation error
	trace     []string
}

// entry is a WAL record. Its LSN is its index plus one.
type entry struct {
	timeline uint32
	id       int
}

type commit struct {
	entry
	lsn protocol.LSN
	// deposed says that it began after a successor was elected.
	deposed bool
}

type volume struct {
	member   protocol.Member
	record   protocol.Record
	data     protocol.Data
	systemID string
	wal      []entry
}

func (v *volume) end() protocol.Position {
	return protocol.Position{Timeline: v.wal[len(v.wal)-1].timeline, LSN: protocol.LSN(len(v.wal))}
}

func (v *volume) holds(c commit) bool { return int(c.lsn) <= len(v.wal) && v.wal[c.lsn-1] == c.entry }

// sharedWith returns how much WAL two volumes have in common.
func (v *volume) sharedWith(other *volume) int {
	shared := min(len(v.wal), len(other.wal))
	for shared > 0 && v.wal[shared-1] != other.wal[shared-1] {
		shared--
	}
	return shared
}

// node is one instance. agent and postgres are nil while they do not run.
type node struct {
	number    int
	volume    *volume
	agent     *agent
	postgres  *postgres
	downUntil time.Duration
}

type postgres struct {
	primary bool
	// source is the instance that a standby dials, whatever runs there now.
	source    int
	hungUntil time.Duration
	hungSince time.Duration

	epoch     int64
	timeline  uint32
	rule      protocol.CommitRule
	admitting bool
	waiting   []commit
	flushed   map[protocol.Member]protocol.LSN
	heard     map[protocol.Member]time.Duration
}

func (s *simulation) chance(probability float64) bool { return s.random.Float64() < probability }

// mishap is chance, but only while faults are being injected.
func (s *simulation) mishap(probability float64) bool { return s.faulty && s.chance(probability) }

func (s *simulation) within(limit time.Duration) time.Duration {
	return s.now + time.Duration(s.random.Int64N(int64(limit)))
}

func (s *simulation) reaches(from, to int) bool { return s.now >= s.cutUntil[from][to] }

func (s *simulation) log(format string, args ...any) {
	if s.trace != nil {
		s.trace = append(s.trace, s.now.String()+" "+fmt.Sprintf(format, args...))
	}
}

func (s *simulation) violate(format string, args ...any) {
	if s.violation == nil {
		s.violation = fmt.Errorf(format, args...)
	}
}

func (s *simulation) newVolume(n *node) {
	s.serial++
	fresh := &volume{member: protocol.Member{Instance: n.number, Volume: fmt.Sprint(s.serial)}}
	n.volume, n.postgres, s.volumes[fresh.member] = fresh, nil, fresh
}

func (s *simulation) write(v *volume, timeline uint32) commit {
	s.serial++
	v.wal = append(v.wal, entry{timeline, s.serial})
	return commit{entry: v.wal[len(v.wal)-1], lsn: protocol.LSN(len(v.wal))}
}

func (s *simulation) running(n *node) bool { return n.postgres != nil && s.now >= n.postgres.hungUntil }

// runPostgres lets a primary take a write and acknowledge what its rule allows, and a standby fetch some WAL.
// It goes on while the agent is paused.
func (s *simulation) runPostgres(n *node) {
	if !s.running(n) {
		return
	}
	pg := n.postgres
	if !pg.primary {
		s.replicate(n)
		return
	}
	if pg.admitting && s.chance(0.7) {
		c := s.write(n.volume, pg.timeline)
		c.deposed = s.electedEpoch > pg.epoch
		pg.waiting = append(pg.waiting, c)
	}
	for len(pg.waiting) > 0 {
		confirmed := 0
		for _, standby := range pg.rule.Standbys {
			if pg.flushed[standby] >= pg.waiting[0].lsn {
				confirmed++
			}
		}
		if confirmed < pg.rule.Quorum {
			return
		}
		s.acknowledge(pg, pg.waiting[0], confirmed)
		pg.waiting = pg.waiting[1:]
	}
}

func (s *simulation) replicate(n *node) {
	source := s.nodes[n.postgres.source]
	if source == nil || !s.running(source) || !source.postgres.primary || !s.reaches(source.number, n.number) ||
		n.volume.sharedWith(source.volume) < len(n.volume.wal) {
		return
	}
	available := source.volume.wal[len(n.volume.wal):]
	if s.mishap(0.5) {
		available = available[:s.random.IntN(len(available)+1)]
	}
	n.volume.wal = append(n.volume.wal, available...)
	if s.reaches(n.number, source.number) {
		source.postgres.flushed[n.volume.member], source.postgres.heard[n.volume.member] = n.volume.end().LSN, s.now
	}
}

func (s *simulation) observePostgres(n *node) (server protocol.Server) {
	pg := n.postgres
	if pg == nil {
		return server
	}
	server = protocol.Server{Mode: protocol.Standby, LSN: n.volume.end().LSN}
	if !s.running(n) {
		server.Hung = s.now - pg.hungSince
	}
	if pg.primary {
		server.Mode = protocol.Primary
		for member, heard := range pg.heard {
			if s.now-heard < time.Second {
				server.Replicas = append(server.Replicas, protocol.Replica{Member: member, Sent: server.LSN, Flushed: pg.flushed[member]})
			}
		}
		slices.SortFunc(server.Replicas, func(a, b protocol.Replica) int { return a.Member.Instance - b.Member.Instance })
	}
	return server
}

// acknowledge checks that two primaries never both take commits, and that three instances never acknowledge alone.
// A primary that wakes from a pause may still acknowledge a commit that its quorum had before the vote.
func (s *simulation) acknowledge(pg *postgres, c commit, standbys int) {
	if pg.epoch < s.lossAccepted {
		return
	}
	if c.deposed {
		s.violate("the primary of epoch %d acknowledged a commit that began after its successor was elected", pg.epoch)
	}
	if s.alwaysThree && standbys == 0 {
		s.violate("a server of three or more instances acknowledged a commit that no standby has")
	}
	if s.acknowledged = append(s.acknowledged, c); c.lsn > s.latest.lsn {
		s.latest = c
	}
	s.checkRecord(c)
}

// checkRecord checks the record's invariant for one acknowledged commit. WAL that has the latest has all before it,
// which checkNothingLost confirms at the end.
func (s *simulation) checkRecord(c commit) {
	if len(s.acknowledged) == 0 || !s.record.Founded() {
		return
	}
	copies := 0
	for _, standby := range s.record.Standbys() {
		if s.volumes[standby].holds(c) {
			copies++
		}
	}
	if !s.volumes[s.record.Primary].holds(c) {
		s.violate("an acknowledged commit is lost: the primary of epoch %d lacks it", s.record.Epoch)
	} else if copies < s.record.Quorum {
		s.violate("the record promises %d standbys with each acknowledged commit, and %d have one", s.record.Quorum, copies)
	}
}

func (s *simulation) checkNothingLost() {
	for _, c := range s.acknowledged {
		if !s.volumes[s.record.Primary].holds(c) {
			s.violate("an acknowledged commit is lost: the last primary lacks LSN %d", c.lsn)
		}
	}
}

// swap is the API server's side of a compare-and-swap.
func (s *simulation) swap(action protocol.Action) bool {
	s.serial++
	write, swapped := protocol.Resolve(s.record, action.Base, action.Record, fmt.Sprint("blank-", s.serial))
	if write == nil {
		return false
	}
	if s.record.Electing && !write.Electing && s.record.Request == (protocol.Request{Successor: write.Primary.Instance, Force: true}) {
		s.acknowledged, s.latest, s.lossAccepted, s.alwaysThree = nil, commit{}, write.Epoch, false
	}
	if write.Founded() && !write.Electing {
		s.electedEpoch = write.Epoch
	}
	s.record = *write
	s.log("record %+v", s.record)
	s.checkRecord(s.latest)
	return swapped
}
