package integration

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/controller"
)

// losesReports drops the status write that ends a pass, as a kill just before it would.
type losesReports struct{ next http.RoundTripper }

func (l losesReports) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/brief/status") {
		body, err := io.ReadAll(request.Body)
		if err != nil || bytes.Contains(body, []byte(`"conditions"`)) {
			return nil, errors.Join(err, errors.New("lost on purpose"))
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return l.next.RoundTrip(request)
}

// TestCatalogLeavesNothingAfterKills leaves the server as a killed operator can, and deletes the resources before the next one starts.
func TestCatalogLeavesNothingAfterKills(t *testing.T) {
	f := newCatalogFixture(t)
	const everything = "SELECT (SELECT count(*) FROM pg_database) + (SELECT count(*) FROM pg_roles)"
	f.role("maker", "createDatabases: true", asDeclared)
	f.database("model", "owner: maker", asDeclared)
	before := f.sql(everything)
	f.database("half-dropped", "deletionPolicy: Delete", asDeclared)
	f.database("half-made", "deletionPolicy: Delete", asDeclared)
	f.role("visitor", "access: [{database: half-dropped, level: Reader}], deletionPolicy: Delete", asDeclared)

	f.operator.Stop()
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return losesReports{next} })
	doomed := testenv.Launch(f.T, config, controller.Component(new(defaultImages)), startup.Options{Namespaces: []string{f.namespace}})
	f.declare("DatabaseRole", "brief", "deletionPolicy: Delete")
	f.declare("Database", "brief", "deletionPolicy: Delete")
	f.eventuallySQL("SELECT count(*) FROM pg_database, pg_roles WHERE datname = 'brief' AND rolname = 'brief'", "1")
	doomed.Stop()

	f.byHand(`DROP DATABASE "half-dropped" WITH (FORCE)`)
	f.byHand(`DROP DATABASE "half-made" WITH (FORCE)`)
	// A statement outlives its client. This one waits for a lock.
	uri := strings.Replace(f.uriOf("maker"), "/model?", "/app?", 1)
	holder, err := pgx.Connect(f.Context(), uri)
	f.must(err)
	defer holder.Close(f.Context())
	_, err = holder.Exec(f.Context(), "BEGIN; COMMENT ON DATABASE model IS 'locked'")
	f.must(err)
	created := make(chan error, 1)
	go func() { created <- gives(uri, `CREATE DATABASE "half-made" OWNER maker TEMPLATE model`, "") }()
	f.eventuallySQL("SELECT count(*) FROM pg_locks WHERE NOT granted", "1")

	databases, roles := []string{"brief", "half-dropped", "half-made"}, []string{"brief", "visitor"}
	for _, name := range databases {
		f.delete(name, &databasev1.Database{})
	}
	for _, name := range roles {
		f.delete(name, &databasev1.DatabaseRole{})
	}
	f.startOperator(defaultImages)
	for _, name := range databases {
		f.waitGone(name, &databasev1.Database{})
	}
	for _, name := range roles {
		f.waitGone(name, &databasev1.DatabaseRole{})
	}
	f.must(holder.Close(f.Context()))
	if <-created == nil {
		f.Error("the database was created after its resource had gone")
	}
	f.expectSQL(everything, before)
}
