package integration

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/postgresql/internal/connect"
	"windlass.dev/operators/postgresql/internal/contract"
)

func (f *fixture) waitSuccessorOf(old string) string {
	f.Helper()
	return f.wait("a successor", func(pg *databasev1.Postgresql) bool {
		return hasReason(pg, "Ready") && pg.Status.Active.Name != old
	}).Status.Active.Name
}

func TestPooledClientsSeeNoErrorInPlannedStops(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 3")
	writers, readers := f.startPooler("rw", "poolSize: 2"), f.startPooler("ro", "service: ro")
	primary := f.waitReady().Status.Active.Name
	f.sql("CREATE TABLE pooled (client int)")
	writes, reads := writers.startLoad("INSERT INTO pooled VALUES ($1)"), readers.startLoad("SELECT $1::int")

	f.annotate(databasev1.SwitchoverAnnotation, "any")
	primary = f.waitSuccessorOf(primary)
	writes.waitForCommits()
	f.delete(primary, &corev1.Pod{})
	f.waitSuccessorOf(primary)
	writes.waitForCommits()
	f.apply("instances: 3, parameters: {max_connections: 120}")
	primary = f.waitReady().Status.Active.Name
	f.expectSQL("SHOW max_connections", "120")
	writes.waitForCommits()
	reads.waitForCommits()
	writes.stop()
	reads.stop()
	f.expectSQL("SELECT count(*) FROM pooled", strconv.FormatInt(writes.commits.Load(), 10))
	if standby, err := query(readers.uriFor("", ""), "SELECT pg_is_in_recovery()"); standby != "t" {
		t.Errorf("a reader reached no standby: %v", err)
	}
	for _, instance := range names.Instances() {
		if strings.Contains(f.kubelet.log(instance), "pooled clients still at work") {
			t.Errorf("%s waited in vain for a pooler", instance)
		}
	}

	// A transaction that stays open delays a switchover, and neither prevents it nor harms another client.
	idle, stubborn := writers.connect(), writers.connect()
	_, err := stubborn.Exec(t.Context(), "BEGIN")
	f.must(err)
	f.annotate(databasev1.SwitchoverAnnotation, "any")
	primary = f.waitSuccessorOf(primary)
	if _, err = stubborn.Exec(t.Context(), "COMMIT"); err == nil {
		t.Error("a transaction outlived its server")
	}

	// A primary that freezes keeps no client for good.
	frozen := writers.connect()
	_, err = frozen.Exec(t.Context(), "BEGIN")
	f.must(err)
	f.kubelet.with(primary, func(p *pod) { p.signal(syscall.SIGSTOP) })
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if _, err = frozen.Exec(ctx, "COMMIT"); err == nil || ctx.Err() != nil {
		t.Errorf("a commit on a frozen primary gave %v", err)
	}
	_, err = idle.Exec(ctx, "INSERT INTO pooled VALUES (0)")
	f.must(err)
}

// oddUser is text for every file and statement that it passes through.
const oddUser = `o'd\d "ü`

func (f *fixture) createLoginCases() {
	primary, err := connect.Find(f.Context(), cluster, f.waitReady())
	f.must(err)
	admin, err := primary.AsOperator(f.Context(), reach.Direct, "postgres")
	f.must(err)
	defer admin.Close()
	_, err = admin.Exec(f.Context(), `
		CREATE ROLE plain LOGIN PASSWORD 'pw'; CREATE ROLE barred NOLOGIN PASSWORD 'pw'; CREATE ROLE blank LOGIN;
		CREATE ROLE expired LOGIN PASSWORD 'pw' VALID UNTIL '2001-01-01';
		CREATE ROLE boss LOGIN SUPERUSER PASSWORD 'pw'; CREATE ROLE deputy LOGIN PASSWORD 'pw' IN ROLE boss;
		ALTER ROLE windlass_replication PASSWORD 'pw'; ALTER ROLE `+pgx.Identifier{oddUser}.Sanitize()+` SUPERUSER`)
	f.must(err)
}

var unpooledRoles = []string{"barred", "blank", "expired", "boss", "deputy", "nobody", contract.ReplicationRole, contract.PoolerRole}

func TestAPoolersCertificateOnlyLooksRolesUp(t *testing.T) {
	f := newFixture(t)
	f.applyPooler("p", "service: ro")
	f.waitPooler("p", "PostgresqlMissing")
	f.apply(fmt.Sprintf("defaultUser: %q", oddUser))
	f.waitPooler("p", "NoStandby")
	f.applyPooler("p", "resources: {requests: {cpu: 2}, limits: {cpu: 1}}")
	f.waitPooler("p", "PodRefused")
	f.applyPooler("p", "resources: {limits: {memory: 0.5Gi}}")
	f.createLoginCases()
	f.waitPooler("p", "0 of 1 pods")
	var deployment appsv1.Deployment
	f.must(f.get("p-pool", &deployment))
	if deployment.Spec.Template.Labels["app.kubernetes.io/name"] == databasev1.PostgresqlLabel {
		t.Error("a pooler's pods match a server's selector")
	}
	f.expectRest()

	var secret corev1.Secret
	f.must(f.get("p-pool", &secret))
	login := func(user, database, options string) (*pgconn.PgConn, error) {
		config, err := pgconn.ParseConfig(f.mustURI() + options)
		f.must(err)
		config.User, config.Password, config.Database = user, "", database
		config.TLSConfig, err = contract.MutualTLS(secret.Data["ca.crt"], children.PairIn(&secret), names.ReadWrite())
		f.must(err)
		return pgconn.ConnectConfig(t.Context(), config)
	}
	for _, refused := range [][3]string{
		{contract.ReplicationRole, "postgres", "&replication=true"}, {contract.PoolerRole, "postgres", "&replication=true"},
		{contract.PoolerRole, "postgres", "&replication=database"}, {contract.OperatorRole, "postgres"}, {contract.PoolerRole, oddUser},
	} {
		_, err := login(refused[0], refused[1], refused[2])
		f.must(refusal(err, "FATAL"))
	}
	conn, err := login(contract.PoolerRole, "postgres", "")
	f.must(err)
	defer conn.Close(t.Context())
	for _, role := range append([]string{oddUser, "plain"}, unpooledRoles...) {
		result := conn.ExecParams(t.Context(), "SELECT * FROM "+contract.PoolerLookup+"($1)", [][]byte{[]byte(role)}, nil, nil, nil).Read()
		f.must(result.Err)
		if found := !strings.HasSuffix(string(result.Rows[0][1]), "AAAAAAAA="); found != (role == oddUser || role == "plain") {
			t.Errorf("looking up %s: found is %t", role, found)
		}
	}
}

func TestAPoolerAdmitsRenewsAndEnds(t *testing.T) {
	f := newFixture(t)
	f.apply(fmt.Sprintf("defaultUser: %q", oddUser))
	p := f.startPooler("p", "")
	f.createLoginCases()
	login := func(user, password string) error {
		_, err := query(p.uriFor(user, password), "SELECT 1")
		return err
	}
	f.must(errors.Join(login("", ""), login("plain", "pw"), refusal(login("plain", "wrong"), "FATAL")))
	// Roles that still have a pool must not get in either.
	f.sql("CREATE ROLE dropped LOGIN PASSWORD 'pw'")
	f.must(login("dropped", "pw"))
	f.sql("ALTER ROLE plain VALID UNTIL '2001-01-01'; DROP ROLE dropped")
	for _, role := range append([]string{"plain", "dropped"}, unpooledRoles...) {
		f.must(errors.Join(refusal(login(role, "pw"), "FATAL"), refusal(login(role, ""), "FATAL")))
	}
	plainText, _, _ := strings.Cut(p.uriFor("", ""), "?")
	_, err := query(plainText+"?sslmode=disable", "SELECT 1")
	f.must(refusal(err, "SSL required"))

	serial := func(conn *pgx.Conn) string {
		secured, _ := conn.PgConn().Conn().(*tls.Conn)
		return secured.ConnectionState().PeerCertificates[0].SerialNumber.String()
	}
	old := p.connect()
	f.delete("p-pool", &corev1.Secret{})
	f.eventually(func() error {
		if serial(p.connect()) == serial(old) {
			return errors.New("the old certificate is still served")
		}
		return nil
	})

	_, err = old.Exec(t.Context(), "BEGIN; CREATE TABLE last (id int)")
	f.must(errors.Join(err, p.agent.Process.Signal(syscall.SIGTERM)))
	f.eventually(func() error { return refusal(login("", ""), "connection refused") })
	_, err = old.Exec(t.Context(), "COMMIT")
	f.must(err)
	f.eventually(func() error {
		if p.running() {
			return errors.New("the pod outlives its last transaction")
		}
		return nil
	})
	f.expectSQL("SELECT count(*) FROM last", "0")
	f.waitPooler("p", "QueryFailed")
}
