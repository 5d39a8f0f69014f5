package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// BackupRequest says what a base backup builds on, and where it goes.
type BackupRequest struct {
	// Parent is the manifest of an earlier backup, for an incremental one.
	Parent io.Reader
	// Workers is how many threads the server compresses with.
	Workers int
	// Data gets a tar archive, compressed with zstd.
	Data, Manifest io.Writer
	Progress       func(done, total int64)
}

// BackupResult is the WAL that a backup needs, and the size of the data that it restores.
type BackupResult struct {
	Timeline   uint32
	Start, End protocol.LSN
	Bytes      int64
}

// ErrNoSummaries says that the server cannot tell what changed since the parent.
var ErrNoSummaries = errors.New("the WAL summaries do not reach back to the last backup")

// BaseBackup speaks the replication protocol, because pg_basebackup writes a compressed backup's manifest only to a
// directory, along with all the data. The server checks each page's checksum as it reads.
func (l Layout) BaseBackup(ctx context.Context, request BackupRequest) (BackupResult, error) {
	config, err := l.socketConfig()
	if err != nil {
		return BackupResult{}, err
	}
	config.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, &config.Config)
	if err != nil {
		return BackupResult{}, err
	}
	defer conn.Close(ctx)
	defer context.AfterFunc(ctx, func() { _ = conn.Conn().Close() })()
	options := fmt.Sprintf("LABEL 'windlass', PROGRESS, CHECKPOINT 'fast', WAIT false, MANIFEST 'yes', MANIFEST_CHECKSUMS 'CRC32C', "+
		"COMPRESSION 'zstd', COMPRESSION_DETAIL 'level=1,workers=%d'", request.Workers)
	if request.Parent != nil {
		if _, err := conn.CopyFrom(ctx, request.Parent, "UPLOAD_MANIFEST"); err != nil {
			return BackupResult{}, err
		}
		options += ", INCREMENTAL"
	}
	conn.Frontend().Send(&pgproto3.Query{String: "BASE_BACKUP (" + options + ")"})
	if err := conn.Frontend().Flush(); err != nil {
		return BackupResult{}, err
	}
	return (&backupStream{BackupRequest: request}).receive(conn)
}

type backupStream struct {
	BackupRequest
	result BackupResult
	// target is where data goes now. It is nil until the copy begins.
	target io.Writer
}

func (b *backupStream) receive(conn *pgconn.PgConn) (BackupResult, error) {
	const notInPrerequisiteState = "55000"
	var warning string
	for {
		message, err := conn.Frontend().Receive()
		switch message := message.(type) {
		case *pgproto3.DataRow:
			err = b.row(message.Values)
		case *pgproto3.CopyData:
			err = b.copy(message.Data[0], message.Data[1:])
		case *pgproto3.NoticeResponse:
			if message.SeverityUnlocalized == "WARNING" && warning == "" {
				warning = " (" + message.Message + ")" // It names the first page that failed its checksum.
			}
		case *pgproto3.ErrorResponse:
			if err = errors.New(message.Message + warning); b.Parent != nil && b.target == nil && message.Code == notInPrerequisiteState {
				err = ErrNoSummaries
			}
		case *pgproto3.ReadyForQuery:
			return b.result, nil
		}
		if err != nil {
			return b.result, err
		}
	}
}

// row takes the start, then each tablespace, and after the copy the end.
func (b *backupStream) row(values [][]byte) (err error) {
	switch {
	case len(values) == 3 && values[0] != nil:
		return fmt.Errorf("tablespace %s is outside the data directory, which is all that a restore has; move its tables and drop it", values[1])
	case len(values) == 3:
		b.result.Bytes, err = strconv.ParseInt(string(values[2]), 10, 64)
		b.result.Bytes <<= 10
	case b.target == nil:
		b.result.Start, err = protocol.ParseLSN(string(values[0]))
	default:
		if b.result.End, err = protocol.ParseLSN(string(values[0])); err == nil {
			_, err = fmt.Sscan(string(values[1]), &b.result.Timeline)
		}
	}
	return err
}

func (b *backupStream) copy(kind byte, payload []byte) (err error) {
	switch kind {
	case 'n':
		b.target = b.Data
	case 'm':
		b.target = b.Manifest
	case 'd':
		_, err = b.target.Write(payload)
	case 'p':
		b.Progress(int64(binary.BigEndian.Uint64(payload)), b.result.Bytes)
	}
	return err
}
