// Package protocol decides which instance of a server is the primary, without losing an acknowledged commit.
// It does no I/O and reads no clock: an agent feeds a Machine what it sees, and carries out the Action it gets.
//
// A primary that waits for Quorum standbys can acknowledge nothing once all but Quorum-1 of them have stopped
// listening, and those that stopped include a holder of every acknowledged commit. So one vote both fences the
// old primary and finds its successor. Timers decide only when to try: no safety rests on them.
package protocol

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// LSN is a position in the write-ahead log.
type LSN uint64

func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint64(l)>>32, uint64(l)&math.MaxUint32) }

// ParseLSN reads PostgreSQL's spelling of an LSN.
func ParseLSN(text string) (LSN, error) {
	var high, low uint32
	if _, err := fmt.Sscanf(text, "%X/%X", &high, &low); err != nil {
		return 0, fmt.Errorf("%q is no LSN: %w", text, err)
	}
	return LSN(high)<<32 | LSN(low), nil
}

// Position is the end of a volume's last valid WAL record. Elections hand out timeline numbers, each once and in
// rising order, which makes positions on different timelines comparable.
type Position struct {
	Timeline uint32 `json:"timeline"`
	LSN      LSN    `json:"lsn"`
}

// Compare orders positions by timeline, then LSN.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Timeline, other.Timeline), cmp.Compare(p.LSN, other.LSN))
}

// Member is one copy of the data. An instance that loses its data comes back as another member.
type Member struct {
	Instance int    `json:"instance"`
	Volume   string `json:"volume"`
}

// Fork is the start of a timeline.
type Fork struct {
	Timeline uint32   `json:"timeline"`
	From     Position `json:"from,omitzero"`
}

// Request is a user's wish. It lapses with the next election.
type Request struct {
	// Successor is the instance to make primary: AnyInstance, a standby, or the primary itself for a restart.
	Successor int `json:"successor"`
	// Force elects Successor without a vote, which can lose commits.
	Force bool `json:"force,omitempty"`
}

// AnyInstance leaves the choice of a successor to the election.
const AnyInstance = -1

// Record is what a server's instances agree on. It changes by compare-and-swap in the API server, and each agent
// stores it on its volume before acting on it.
//
// It keeps one invariant: every acknowledged commit is on Primary and on Quorum other Members.
type Record struct {
	Revision int64 `json:"revision"`
	// Epoch counts elections. It is 0 in a blank record, which stands for a new server or a lost record.
	Epoch int64 `json:"epoch"`
	// Blank tells one blank record from another.
	Blank string `json:"blank,omitempty"`
	// Await lists the instances whose volumes may hold a newer record than this blank one.
	Await []int `json:"await,omitempty"`

	// SystemID is the identifier that initdb gave the data.
	SystemID string `json:"systemID,omitempty"`
	// Replaces is the identifier that the data had before a major upgrade.
	Replaces string `json:"replaces,omitempty"`
	// Origin is set if the data was restored.
	Origin Origin `json:"origin,omitzero"`
	// Electing is set from the start of an epoch until it has a primary.
	Electing bool `json:"electing,omitempty"`
	// Primary is the last member to have been elected.
	Primary Member `json:"primary,omitzero"`
	// Members are those that vote, Primary included.
	Members []Member `json:"members,omitempty"`
	Quorum  int      `json:"quorum"`
	// Forming keeps clients out of a new server until it has the quorum that its size promises.
	Forming bool `json:"forming,omitempty"`
	// Forks are the latest timelines, the current one last.
	Forks []Fork `json:"forks,omitempty"`
	// Failovers and Switchovers count the changes of Primary. No decision rests on them.
	Failovers   int64 `json:"failovers,omitempty"`
	Switchovers int64 `json:"switchovers,omitempty"`

	// Wanted and Request are the operator's. They share the record so that an instance which is neither wanted nor
	// a member cannot become one while its volume is being deleted.
	Wanted  []int   `json:"wanted"`
	Request Request `json:"request,omitzero"`
}

// Origin is what a restore found. It is in the record so as to last as long as the data.
type Origin struct {
	// Digest identifies what was asked for.
	Digest string `json:"digest"`
	// User is the applications' role in the source.
	User    string `json:"user,omitempty"`
	History string `json:"history,omitempty"`
	Backup  string `json:"backup,omitempty"`
	// Time is the moment that the data is of, in Unix microseconds, if that is known.
	Time     int64         `json:"time,omitempty"`
	Duration time.Duration `json:"duration"`
}

// keptForks bounds the record. A volume that slept through more is cloned afresh.
const keptForks = 32

// Founded reports whether the server has ever had data.
func (r Record) Founded() bool { return r.Epoch > 0 }

// NewerThan orders records.
func (r Record) NewerThan(other Record) bool {
	return cmp.Or(cmp.Compare(r.Epoch, other.Epoch), cmp.Compare(r.Revision, other.Revision)) > 0
}

// Timeline is the timeline of Primary.
func (r Record) Timeline() uint32 { return r.Forks[len(r.Forks)-1].Timeline }

// Standbys are the members other than Primary.
func (r Record) Standbys() []Member {
	return slices.DeleteFunc(slices.Clone(r.Members), func(m Member) bool { return m == r.Primary })
}

// Involves reports whether an instance is wanted or still has a vote.
func (r Record) Involves(instance int) bool {
	return slices.Contains(r.Wanted, instance) || slices.Contains(r.Await, instance) ||
		slices.ContainsFunc(r.Members, func(m Member) bool { return m.Instance == instance })
}

// VotesNeeded is how many members can elect a successor without the former primary.
func (r Record) VotesNeeded() int { return len(r.Members) - r.Quorum }

// covers reports whether these members, once fenced, stop all commits and hold every acknowledged one.
func (r Record) covers(members []Member) bool {
	return slices.Contains(members, r.Primary) || len(members) >= r.VotesNeeded()
}

// leadsTo reports whether WAL that ends at p is part of the current timeline's history.
func (r Record) leadsTo(p Position) bool {
	end := Position{Timeline: r.Timeline(), LSN: math.MaxUint64}
	for _, fork := range slices.Backward(r.Forks) {
		if fork.Timeline == end.Timeline && fork.Timeline != p.Timeline {
			end = fork.From
		}
	}
	return p.Timeline == end.Timeline && p.LSN <= end.LSN
}

// opened is the record that starts the next epoch.
func (r Record) opened() Record {
	r.Epoch++
	r.Electing = true
	return r
}

// Upgraded is the record after a major upgrade of the primary's data, which leaves it the only copy.
func (r Record) Upgraded(systemID string) Record {
	return Record{
		Revision: r.Revision + 1, Epoch: r.Epoch + 1, Electing: true, SystemID: systemID, Replaces: r.SystemID, Origin: r.Origin,
		Primary: r.Primary, Members: []Member{r.Primary}, Forming: true, Forks: []Fork{{Timeline: 1}}, Wanted: r.Wanted,
		Failovers: r.Failovers, Switchovers: r.Switchovers,
	}
}

// Resolve is the compare step of compare-and-swap. Given what the API server holds, it returns what to write
// there in order to replace base with next, if anything, and whether that is next.
func Resolve(current, base, next Record, token string) (write *Record, swapped bool) {
	if current.Revision == base.Revision && current.Epoch == base.Epoch && current.Blank == base.Blank {
		next.Revision = max(next.Revision, base.Revision) + 1
		return &next, true
	}
	if current.Founded() && current.SystemID == base.SystemID && base.NewerThan(current) {
		// The API server went back in time, as after a restore of etcd. Only the volumes know the newest record.
		blank := Record{Blank: token, Wanted: current.Wanted}
		for _, instance := range slices.Concat(base.Wanted, instancesOf(base.Members)) {
			blank.Await = sortedWith(blank.Await, instance)
		}
		return &blank, false
	}
	return nil, false
}

func instancesOf(members []Member) []int {
	instances := make([]int, len(members))
	for i, member := range members {
		instances[i] = member.Instance
	}
	return instances
}

func sortedWith(instances []int, instance int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(instances, instance))))
}

func sortedMembers(lists ...[]Member) []Member {
	members := slices.Concat(lists...)
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Instance, b.Instance), cmp.Compare(a.Volume, b.Volume))
	})
	return slices.Compact(members)
}
