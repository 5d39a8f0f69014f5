package drill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
	"k8s.io/apimachinery/pkg/types"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/probe"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/postgresql/internal/connect"
)

// exam is all that the checks of one run depend on. A change to any of it starts them again.
type exam struct {
	scratch types.UID
	primary connect.Primary
	login   connect.Login
	// checks is JSON, which is comparable.
	checks string
}

// verdict is what an exam found. One that was interrupted is taken again.
type verdict struct {
	interrupted  bool
	failure      string
	tables, rows int64
}

func newExams(open reach.Opener) *probe.Set[exam, verdict] {
	const never = time.Duration(math.MaxInt64)
	return probe.NewSet(probe.Config[exam, verdict]{
		New:     func(e exam) probe.Checker[verdict] { return examiner{exam: e, open: open} },
		Timeout: never, // The reconciler cancels an exam at its run's deadline.
		Interval: func(v verdict) time.Duration {
			if v.interrupted {
				return 2 * time.Second
			}
			return never
		},
		Differs: func(announced, latest verdict) bool { return announced != latest },
	})
}

type examiner struct {
	exam
	open reach.Opener
}

func (examiner) Close() {}

func (e examiner) Check(ctx context.Context) (found verdict) {
	var checks []databasev1.DrillCheck
	_ = json.Unmarshal([]byte(e.checks), &checks) // The reconciler encoded them.
	var failures []string
	note := func(subject string, err error) {
		if reason, final := explain(err); final {
			failures = append(failures, subject+": "+reason)
		} else if err != nil {
			found.interrupted = true
		}
	}
	for index, check := range checks {
		note("check "+cmp.Or(check.Name, strconv.Itoa(index+1)), e.holds(ctx, check))
	}
	note(e.readEverything(ctx, &found))
	found.failure = strings.Join(failures, "; ")
	return found
}

// wrongAnswer is a result other than one true.
type wrongAnswer string

func (w wrongAnswer) Error() string { return string(w) }

// explain tells the server's answer from a lost connection, after which another try may pass.
func explain(err error) (reason string, final bool) {
	if wrong, ok := errors.AsType[wrongAnswer](err); ok {
		return string(wrong), true
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return "its answer is too large", true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Message, !strings.HasPrefix(refusal.Code, "57P") // Those say that the server stops or starts.
	}
	return "", false
}

// readOnly opens a session in a database, or else in that of the applications.
func (e examiner) readOnly(ctx context.Context, database string) (*connect.Session, error) {
	session, err := e.primary.As(ctx, e.open, e.login, cmp.Or(database, e.login.User))
	if err != nil {
		return nil, err
	}
	if _, err := session.Exec(ctx, "SET default_transaction_read_only = on"); err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

// holds gives each check a session of its own, so none can change the next one's settings.
func (e examiner) holds(ctx context.Context, check databasev1.DrillCheck) error {
	session, err := e.readOnly(ctx, check.Database)
	if err != nil {
		return err
	}
	defer session.Close() // This also drops any rows that are left.
	// The extended protocol takes one statement only.
	result := session.PgConn().ExecParams(ctx, check.Query, nil, nil, nil, nil)
	var answers []string
	for result.NextRow() {
		if fields := result.FieldDescriptions(); len(answers) > 0 || len(fields) != 1 || fields[0].DataTypeOID != pgtype.BoolOID {
			return wrongAnswer("it must return one row of one boolean")
		}
		answers = append(answers, string(result.Values()[0]))
	}
	switch _, err := result.Close(); {
	case err != nil:
		return err
	case len(answers) == 0:
		return wrongAnswer("it returned no row")
	case answers[0] == "":
		return wrongAnswer("it returned NULL")
	case answers[0] != "t":
		return wrongAnswer("it returned false")
	}
	return nil
}

// readEverything counts what the user may read, in every database. With an error, it returns what it was reading.
func (e examiner) readEverything(ctx context.Context, found *verdict) (subject string, err error) {
	session, err := e.readOnly(ctx, "")
	if err != nil {
		return "logging in", err
	}
	databases, err := column(ctx, session, `
		SELECT datname::text FROM pg_catalog.pg_database
		WHERE datallowconn AND NOT datistemplate AND datconnlimit <> -2 AND pg_catalog.has_database_privilege(oid, 'CONNECT') ORDER BY 1`)
	session.Close()
	if err != nil {
		return "listing the databases", err
	}
	for _, database := range databases {
		if table, err := e.readDatabase(ctx, database, found); err != nil {
			return fmt.Sprintf("reading %s in database %s", cmp.Or(table, "the tables"), database), err
		}
	}
	return "", nil
}

func (e examiner) readDatabase(ctx context.Context, database string, found *verdict) (failedTable string, err error) {
	session, err := e.readOnly(ctx, database)
	if err != nil {
		return "", err
	}
	defer session.Close()
	// A partition is read as a table of its own.
	tables, err := column(ctx, session, `
		SELECT pg_catalog.format('%I.%I', nspname, relname)
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'm') AND relispopulated AND relpersistence <> 't' AND nspname NOT IN ('pg_catalog', 'information_schema')
		  AND pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_table_privilege(c.oid, 'SELECT') ORDER BY 1`)
	if err != nil {
		return "", err
	}
	for _, table := range tables {
		// Building each row reads the heap and the TOAST values, where count(*) might read only an index.
		var rows int64
		query := "SELECT pg_catalog.count(pg_catalog.pg_column_size(ROW(t.*))) FROM ONLY " + table + " AS t"
		if err := session.QueryRow(ctx, query, pgx.QueryExecModeExec).Scan(&rows); err != nil {
			return table, err
		}
		found.tables++
		found.rows += rows
	}
	return "", nil
}

func column(ctx context.Context, session *connect.Session, query string) ([]string, error) {
	rows, _ := session.Query(ctx, query) // CollectRows returns its error.
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
