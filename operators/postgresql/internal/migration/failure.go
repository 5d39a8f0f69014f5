package migration

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
)

// failure is an error at a line of a file.
type failure struct {
	databasev1.MigrationFailure
	// server is the server's own account, if it gave one.
	server *pgconn.PgError
}

func newFailure(f file, line int, message string) *failure {
	return &failure{MigrationFailure: databasev1.MigrationFailure{File: f.name, Line: int32(line), Message: outcome.Shorten(message)}}
}

func (f *failure) Error() string {
	return fmt.Sprintf("%s, line %d: %.500s", f.File, f.Line, f.Message)
}

// lostSession is a statement that got no answer.
type lostSession struct {
	error
	line int
}

func (l *lostSession) Unwrap() error { return l.error }

// locate turns a statement's error into a failure, unless the connection is to blame.
func locate(f file, s statement, err error) error {
	if _, tooLarge := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLarge {
		return newFailure(f, s.line, "the statement returns a row or a message of more than 1 MiB; select less")
	}
	server, answered := errors.AsType[*pgconn.PgError](err)
	if _, lost := errors.AsType[*lostSession](err); lost {
		return err
	} else if !answered {
		return &lostSession{err, s.line}
	}
	located := newFailure(f, s.lineOf(server), describe(server))
	located.server = server
	return located
}

// describe leaves out the detail, which quotes rows.
func describe(server *pgconn.PgError) string {
	message := fmt.Sprintf("%s (SQLSTATE %s)", server.Message, server.Code)
	if server.Hint != "" {
		message += ". " + strings.TrimSuffix(server.Hint, ".")
	}
	return message
}

// The outermost context comes last.
var lineInBody = regexp.MustCompile(`(?m)^(?:PL/pgSQL function inline_code_block|COPY .*?,) line (\d+).*\z`)

func (s statement) lineOf(server *pgconn.PgError) int {
	if server.Position > 0 {
		characters := []rune(s.text)
		return s.line + strings.Count(string(characters[:min(int(server.Position)-1, len(characters))]), "\n")
	}
	if found := lineInBody.FindStringSubmatch(server.Where); found != nil && s.bodyLine > 0 && (s.rows != nil || strings.HasPrefix(s.outline, "DO")) {
		line, _ := strconv.Atoi(found[1])
		return s.bodyLine + line - 1
	}
	return s.line
}

// passes says whether the file may well succeed later: after a deadlock, a lock timeout, a shutdown, or on a read-only server.
func (f *failure) passes() bool {
	return f.server != nil && slices.Contains([]string{"40001", "40P01", "55P03", "57P01", "57P02", "25006"}, f.server.Code)
}

// needsNoTransaction is true of such as VACUUM, a procedure that commits, and the use of an enum value just added.
func (f *failure) needsNoTransaction() bool {
	return f.server != nil && (f.server.Routine == "PreventInTransactionBlock" || f.server.Code == "2D000" || f.server.Code == "55P04")
}
