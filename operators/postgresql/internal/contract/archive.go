package contract

import (
	"os"
	"path/filepath"
	"time"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/protocol"
)

// These keys of the agents' Secret are apart from the settings, since a change in them concerns one instance only.
const (
	ArchivingKey = "archiving"
	RestoreKey   = "restore"
)

// The programs of a database pod. The archiver holds the cloud SDKs, which would add to every agent's memory.
const (
	AgentProgram    = "postgresql-agent"
	ArchiverProgram = "postgresql-archiver"
)

// Program returns the path of one of them, which is beside the running one.
func Program(name string) (string, error) {
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), name), err
}

// Repository is a folder in a bucket, and all that opens it.
type Repository struct {
	URL         databasev1.Destination `json:"url"`
	Credentials map[string]string      `json:"credentials,omitempty"`
	Ambient     bool                   `json:"ambient,omitempty"`
	// Keys are age identities. The first encrypts.
	Keys string `json:"keys,omitempty"`
}

// SameButForCredentials reports whether work on one repository can go on with the other's credentials.
func (r Repository) SameButForCredentials(other Repository) bool {
	return r.URL == other.URL && r.Ambient == other.Ambient && r.Keys == other.Keys
}

// Archiving is what the primary's archiver is to do.
type Archiving struct {
	Repository Repository `json:"repository"`
	// Server and User are recorded for a restore.
	Server string `json:"server"`
	User   string `json:"user"`
	// Established is set once archiving has worked. From then on unarchived WAL is kept, however much it is.
	Established bool `json:"established,omitempty"`
	Job         *Job `json:"job,omitempty"`
}

// Job is one run of a Backup.
type Job struct {
	// Token tells it from every other run.
	Token       string    `json:"token"`
	Name        string    `json:"name"`
	Incremental bool      `json:"incremental,omitempty"`
	Retention   Retention `json:"retention,omitzero"`
}

// Retention says how far back restores must reach. Zero means for ever.
type Retention struct {
	// Backups is by the name of the Backup that took them.
	Backups map[string]time.Duration `json:"backups,omitempty"`
	WAL     time.Duration            `json:"wal,omitempty"`
}

// ArchiveReport is what an archiver says of its work.
type ArchiveReport struct {
	URL     databasev1.Destination `json:"url"`
	History string                 `json:"history,omitempty"`
	// End is the end of the archived WAL, once that is known.
	End protocol.LSN `json:"end,omitempty"`
	// From and To, in Unix microseconds, bound the newest window that can be restored. From is 0 if it has no backup.
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
	// Failure says why archiving does not work. Unarchived and Room are set with it.
	Failure    string    `json:"failure,omitempty"`
	Unarchived int64     `json:"unarchived,omitempty"`
	Room       int64     `json:"room,omitempty"`
	Job        JobReport `json:"job,omitzero"`
}

// JobReport is the progress of a Job, and in the end either its Failure or the ID of its backup.
type JobReport struct {
	Token   string `json:"token"`
	Percent int    `json:"percent,omitempty"`
	Failure string `json:"failure,omitempty"`

	ID            string        `json:"id,omitempty"`
	Incremental   bool          `json:"incremental,omitempty"`
	CompletedAt   int64         `json:"completedAt,omitempty"`
	Duration      time.Duration `json:"duration,omitempty"`
	StoredBytes   int64         `json:"storedBytes,omitempty"`
	DatabaseBytes int64         `json:"databaseBytes,omitempty"`
	Note          string        `json:"note,omitempty"`
}

// Ended reports whether the job has a result.
func (r JobReport) Ended() bool { return r.ID != "" || r.Failure != "" }

// Restore takes the place of initdb. With neither Repository nor Clone, it waits for one.
type Restore struct {
	// Digest identifies what was asked for, whichever credentials fetch it.
	Digest string `json:"digest"`
	// Instance is the one that restores. The others clone it.
	Instance   int         `json:"instance"`
	Repository *Repository `json:"repository,omitempty"`
	Clone      *Clone      `json:"clone,omitempty"`

	History    string `json:"history,omitempty"`
	Backup     string `json:"backup,omitempty"`
	TargetTime string `json:"targetTime,omitempty"`
	TargetLSN  string `json:"targetLSN,omitempty"`
}

// RestoreOrder is what the agent tells the archiver.
type RestoreOrder struct {
	Restore
	Parameters  map[string]string `json:"parameters,omitempty"`
	VolumeBytes int64             `json:"volumeBytes"`
}

// Clone is a live primary, and a certificate that may replicate from it.
type Clone struct {
	Address   Address `json:"address"`
	Host      string  `json:"host"`
	User      string  `json:"user"`
	Authority []byte  `json:"authority"`
	Cert      []byte  `json:"cert"`
	Key       []byte  `json:"key"`
}

// RestoreReport is what a restore says of its work.
type RestoreReport struct {
	// Request is the Digest of the encoded Restore that it is about.
	Request  string `json:"request"`
	Activity string `json:"activity,omitempty"`
	Failure  string `json:"failure,omitempty"`
	// NeedsMajor is the backup's major version, if the image has another.
	NeedsMajor int32 `json:"needsMajor,omitempty"`
	// Origin is set once it has succeeded.
	Origin protocol.Origin `json:"origin,omitzero"`
}
