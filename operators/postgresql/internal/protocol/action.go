package protocol

// Kind names what an agent must do next.
type Kind string

// The actions. An agent runs one at a time, to its end or to an error.
const (
	// Wait does nothing until the world changes.
	Wait Kind = "wait"
	// Store writes Record durably to the volume.
	Store Kind = "store"
	// Swap replaces Base with Record in the API server, by the rule of Resolve.
	Swap Kind = "swap"
	// Initialize runs initdb, or a restore, on an empty volume.
	Initialize Kind = "initialize"
	// Discard deletes the data and gives the volume a new identity.
	Discard Kind = "discard"
	// Clone copies the data of Primary.
	Clone Kind = "clone"
	// Rewind drops the WAL that Primary lacks. If it fails halfway, it discards the data.
	Rewind Kind = "rewind"
	// Fence makes sure that the server receives no more WAL, and then finds where its WAL ends.
	Fence Kind = "fence"
	// Follow runs the server as a standby of Primary.
	Follow Kind = "follow"
	// Resume starts a former primary on its own timeline, closed to clients and waiting for Commit.
	Resume Kind = "resume"
	// Promote makes the server a primary on the timeline of Fork, closed to clients and waiting for Commit.
	Promote Kind = "promote"
	// Enforce makes commits wait for Commit, and then writes a WAL record as a barrier.
	Enforce Kind = "enforce"
	// Admit lets clients in.
	Admit Kind = "admit"
	// Dismiss shuts clients out and ends their sessions, acknowledging no waiting commit.
	Dismiss Kind = "dismiss"
	// Publish points the read-write Service and the role labels at this instance, unless a later epoch has them.
	Publish Kind = "publish"
	// Stop shuts the server down cleanly, sending its last WAL to the standbys if it can.
	Stop Kind = "stop"
	// Kill ends every server process at once.
	Kill Kind = "kill"
	// Exit ends the agent.
	Exit Kind = "exit"
)

// Action is one step, with the arguments that its Kind needs.
type Action struct {
	Kind Kind
	// Why is for logs, and for status while the agent waits.
	Why          string
	Base, Record Record
	Primary      Member
	Fork         Fork
	Commit       CommitRule
}

// CommitRule says that a commit is acknowledged once any Quorum of Standbys have flushed it.
type CommitRule struct {
	Standbys []Member
	Quorum   int
}

// Result is how an action ended.
type Result struct {
	// Failed actions may have taken effect in part or in full, and a Swap may still do so later.
	Failed bool
	// Position and Incomplete are what Fence found.
	Position   Position
	Incomplete bool
	// Barrier is the end of the record that Enforce wrote, or 0 if it failed.
	Barrier LSN
}

func wait(why string) Action { return Action{Kind: Wait, Why: why} }

func swap(base, next Record, why string) Action {
	return Action{Kind: Swap, Base: base, Record: next, Why: why}
}
