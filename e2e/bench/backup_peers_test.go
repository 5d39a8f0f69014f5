package bench

import (
	"fmt"
	"strings"
)

// backupPeer is another backup tool, as shell commands for the server's pod.
type backupPeer struct {
	// name is also its folder in the bucket, in which the keys of backups hold backups, and those of WAL hold wal.
	name, backups, wal string
	// push archives the segment $1 of the folder $PWD, and fetch is its restore_command. restore fills $restored.
	prepare, backup, push, restore, fetch string
}

// Each has two workers, as the machine has two cores, and asks for an immediate checkpoint.
var (
	pgBackRest = backupPeer{
		name: "pgbackrest", backups: "/backup/", wal: "/archive/",
		prepare: "pgbackrest stanza-create",
		backup:  "pgbackrest backup --type=full",
		push:    `pgbackrest archive-push --pg1-path="$PWD" "pg_wal/$1"`,
		restore: `pgbackrest restore --pg1-path="$restored" --type=preserve`,
		// Fetching ahead only delays a recovery that needs one segment.
		fetch: "pgbackrest archive-get --no-archive-async --pg1-path=$restored %f %p",
	}
	// barman-cloud has zstd only for WAL. With gzip its size is comparable, and with snappy it is at its fastest.
	barmanSmall = barman("barman-gzip", "--gzip", "--zstd")
	barmanFast  = barman("barman-snappy", "--snappy", "--snappy")
)

func barman(name, backupCompression, walCompression string) backupPeer {
	place := "--endpoint-url=$AWS_ENDPOINT_URL s3://backups/" + name + " bench"
	return backupPeer{
		name: name, backups: "/base/", wal: "/wals/",
		backup:  "barman-cloud-backup --name=full --immediate-checkpoint --jobs=2 --host=$PGHOST " + backupCompression + " " + place,
		push:    "barman-cloud-wal-archive " + walCompression + " " + place + ` "pg_wal/$1"`,
		restore: "barman-cloud-restore " + place + ` full "$restored"`,
		fetch:   "barman-cloud-wal-restore " + place + " %f %p",
	}
}

// installPeers writes the settings that their commands rely on.
func (r *backupRun) installPeers() {
	keys := r.store.credentials
	for path, content := range map[string]string{
		"/tmp/ca.crt": keys["AWS_CA_BUNDLE"],
		"/tmp/peers.env": fmt.Sprintf(`export AWS_ACCESS_KEY_ID=%s AWS_SECRET_ACCESS_KEY=%s AWS_ENDPOINT_URL=%s
export AWS_DEFAULT_REGION=us-east-1 AWS_CA_BUNDLE=/tmp/ca.crt AWS_EC2_METADATA_DISABLED=true
export PGBACKREST_CONFIG=/tmp/pgbackrest.conf PGBACKREST_STANZA=bench
restored=/pgdata/restored staged=/pgdata/staged`, keys["AWS_ACCESS_KEY_ID"], keys["AWS_SECRET_ACCESS_KEY"], keys["AWS_ENDPOINT_URL"]),
		"/tmp/pgbackrest.conf": fmt.Sprintf(`[global]
repo1-type=s3
repo1-path=/pgbackrest
repo1-s3-bucket=backups
repo1-s3-key=%s
repo1-s3-key-secret=%s
repo1-s3-endpoint=%s
repo1-s3-region=us-east-1
repo1-s3-uri-style=path
repo1-storage-ca-file=/tmp/ca.crt
repo1-bundle=y
compress-type=zst
process-max=2
start-fast=y
archive-check=n
archive-async=y
expire-auto=n
spool-path=/tmp/spool
log-level-file=off
[bench]
pg1-path=/pgdata/data
pg1-socket-path=/windlass/run
`, keys["AWS_ACCESS_KEY_ID"], keys["AWS_SECRET_ACCESS_KEY"], strings.TrimPrefix(keys["AWS_ENDPOINT_URL"], "https://")),
	} {
		r.Exec(backupPod, "sh", "-c", `printf %s "$1" >"$0"`, path, content)
	}
}

// shell runs a script in the server's pod, and returns what it writes to descriptor 3. All else goes into a failure's message.
func (r *backupRun) shell(script string) string {
	r.Helper()
	return r.Exec(backupPod, "bash", "-ec", `[ ! -e /tmp/peers.env ] || . /tmp/peers.env; exec 3>&1 >&2; `+script)
}

// timed returns the seconds that a script takes, by the pod's clock, so that the exec itself does not count.
func (r *backupRun) timed(script, afterwards string) float64 {
	r.Helper()
	return number(r, `(\d+)`, r.shell("sync; began=$(date +%s%N)\n"+script+"\necho $(($(date +%s%N) - began)) >&3\n"+afterwards)) / 1e9
}

// stage copies the segments from first to last into a stand-in data folder, marked as PostgreSQL marks them for
// an archive_command. It returns their number.
func (r *backupRun) stage(first, last string) int {
	segments := strings.Fields(r.sql(fmt.Sprintf("SELECT name FROM pg_ls_waldir() WHERE name BETWEEN '%s' AND '%s' ORDER BY 1", first, last)))
	if len(segments) == 0 || segments[0] != first {
		r.Fatalf("of the WAL from %s to %s, the server has %v", first, last, segments)
	}
	r.shell(`rm -rf "$staged"; mkdir -p "$staged"/{global,pg_wal/archive_status}; cp "$PGDATA/global/pg_control" "$staged/global"
		cd "$PGDATA/pg_wal"; cp ` + strings.Join(segments, " ") + ` "$staged/pg_wal"`)
	return len(segments)
}

// archive pushes the staged segments one after another, as PostgreSQL's archiver does.
func (p backupPeer) archive(r *backupRun) float64 {
	r.shell(`cd "$staged/pg_wal"; for segment in 0*; do touch "archive_status/$segment.ready"; done`)
	return r.timed(`cd "$staged"; push() { `+p.push+`; }
		for path in pg_wal/0*; do push "${path##*/}"; rm "pg_wal/archive_status/${path##*/}.ready"; done`, "")
}

func (p backupPeer) fullBackup(r *backupRun) {
	r.shell(p.prepare)
	first := r.switchWAL()
	r.record(fullBackupRow, p.name, r.timed(p.backup, ""))
	r.record(fullSizeRow, p.name, r.store.mebibytes(p.name, p.backups))
	// The server has no archive_command, so the WAL that the backup needs goes afterwards, for free.
	r.stage(first, r.switchWAL())
	p.archive(r)
}

// fullRestore ends when a second server, in the same pod, is promoted. PostgreSQL syncs the files before it recovers.
func (p backupPeer) fullRestore(r *backupRun) {
	r.record(restoreRow, p.name, r.timed(p.restore+`
		cd "$restored"; chmod 700 .; touch recovery.signal; : >postgresql.auto.conf; echo 'local all all trust' >pg_hba.conf
		cat >postgresql.conf <<-EOF
			restore_command = '`+p.fetch+`'
			recovery_target = immediate
			recovery_target_action = promote
			hot_standby = off
			listen_addresses = ''
			unix_socket_directories = '/tmp'
		EOF
		postgres -D . &
		until grep -qs ^ready postmaster.pid; do kill -0 $!; sleep 0.02; done`,
		`psql -h /tmp -d app -XAtc '`+countAccounts+`' >/tmp/accounts; kill -INT $!; wait; rm -r "$restored"`))
	r.expectAccounts(p.name, r.Exec(backupPod, "cat", "/tmp/accounts"))
}

func (p backupPeer) archiveBacklog(r *backupRun) {
	before := r.store.mebibytes(p.name, p.wal)
	r.record(backlogRow, p.name, p.archive(r))
	r.record(backlogSizeRow, p.name, r.store.mebibytes(p.name, p.wal)-before)
}
