package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

// kindCase is some resources of one kind, applied at once.
type kindCase struct {
	name  string
	kind  client.Object
	list  client.ObjectList
	count int
	// spec is of each resource. $NAME is the name of the run, which all of their names begin with.
	spec string
	// prepare and check are optional, and not timed. check does not retry, so that Ready is known to mean done.
	prepare, check func(run string)
}

// TestKinds times the kinds and sizes that no other benchmark does, from the first apply until the last is Ready.
func TestKinds(t *testing.T) {
	s := harness.Connect(t, harness.DevelopmentCluster).NewScope(t)
	var rows []row
	var text strings.Builder
	text.WriteString("| Apply to Ready, median (range) | Windlass |\n|---|---|\n")
	for index, c := range slices.Concat(libraryCases(s), chaosCases(s), databaseCases(s)) {
		r := row{Name: c.name, Unit: "s", Runs: map[string][]float64{}}
		if !r.selected() {
			continue
		}
		for run := range *runs {
			r.Runs[windlass.name] = append(r.Runs[windlass.name], c.measure(s, fmt.Sprintf("case-%d-%d", index, run)).Seconds())
		}
		t.Logf("%s %s: %s", time.Now().Format(time.TimeOnly), r.Name, r.cell(windlass.name))
		fmt.Fprintf(&text, "| %s | %s |\n", r.Name, r.cell(windlass.name))
		rows = append(rows, r)
		writeReport(t, "kinds", rows, map[string]string{".md": text.String()})
	}
}

func (c kindCase) measure(s *harness.Scope, run string) time.Duration {
	if c.prepare != nil {
		c.prepare(run)
	}
	spec := strings.ReplaceAll(c.spec, "$NAME", run)
	took := timeUntil(s, c.list, c.count, func() {
		inParallel(s, c.count, func(i int) error { return s.TryApply(s.Manifest(c.kind, fmt.Sprint(run, "-", i), spec)) })
	}, func(seen client.Object) bool {
		return strings.HasPrefix(seen.GetName(), run+"-") && harness.IsTrue(seen, "Ready")
	})
	if c.check != nil {
		c.check(run)
	}
	return took
}

func expect(s *harness.Scope, what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func libraryCases(s *harness.Scope) []kindCase {
	const book = "title: Bleak House, authors: [Dickens], copies: 200"
	loans := func(name string, count int) kindCase {
		return kindCase{name: name, kind: &libraryv1.Loan{}, list: &libraryv1.LoanList{}, count: count, spec: "book: $NAME, borrower: Esther",
			prepare: func(run string) {
				s.Apply(s.Manifest(&libraryv2.Book{}, run, book))
				s.WaitReady(&libraryv2.Book{}, run)
			},
			check: func(run string) {
				var lent libraryv2.Book
				s.Get(&lent, run)
				expect(s, "holders", len(lent.Status.LentTo), count)
			}}
	}
	greetings := func(name string, count int) kindCase {
		return kindCase{name: name, kind: &libraryv1.Greeting{}, list: &libraryv1.GreetingList{}, count: count, spec: "message: $NAME",
			check: func(run string) {
				var message corev1.ConfigMap
				s.Get(&message, fmt.Sprint(run, "-", count-1, "-greeting"))
				expect(s, "the message", message.Data[libraryv1.MessageKey], run)
			}}
	}
	return []kindCase{
		{name: "A Book", kind: &libraryv2.Book{}, list: &libraryv2.BookList{}, count: 1, spec: book},
		loans("A Loan", 1), loans("200 Loans of one Book", 200), greetings("A Greeting", 1), greetings("200 Greetings", 200),
	}
}

func chaosCases(s *harness.Scope) []kindCase {
	const herd = 10
	monkey := func(name string, victims int, outcome chaosv1.Outcome) kindCase {
		return kindCase{name: name, kind: &chaosv1.Monkey{}, list: &chaosv1.MonkeyList{}, count: 1,
			spec:    fmt.Sprintf("selector: app=prey, count: %d, dryRun: %t", victims, outcome == chaosv1.DryRun),
			prepare: func(string) { s.StartPrey(herd) },
			check: func(run string) {
				var done chaosv1.Monkey
				s.Get(&done, run+"-0")
				expect(s, "victims", len(done.Status.Victims), victims)
				for _, victim := range done.Status.Victims {
					expect(s, victim.Name, victim.Outcome, outcome)
				}
			}}
	}
	return []kindCase{
		monkey("A Monkey's dry run", 1, chaosv1.DryRun),
		monkey("A Monkey, until its victim is replaced", 1, chaosv1.Evicted), monkey("A Monkey, until 10 are replaced", herd, chaosv1.Evicted),
	}
}

// databaseCases share a server of one instance, which grows towards the end.
func databaseCases(s *harness.Scope) []kindCase {
	const primary = "db-pg-1"
	archive := harness.Archive{Server: "db", Path: s.Namespace, Secret: harness.DevS3}
	sql := func(database, query string) string {
		return s.Exec(primary, "psql", "-XAtq", "-d", database, "-c", query)
	}
	start := sync.OnceFunc(func() {
		s.CopyDevS3Secret()
		s.Apply(s.Manifest(&databasev1.Postgresql{}, "db", "deletionPolicy: Delete"))
		s.WaitReady(&databasev1.Postgresql{}, "db")
	})
	started := func(string) { start() }
	grow := sync.OnceFunc(func() {
		start()
		s.Exec(primary, "pgbench", "-iq", "-s", "20", "app")
		sql("app", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO app; CHECKPOINT")
	})
	databases := func(name string, count int) kindCase {
		return kindCase{name: name, kind: &databasev1.Database{}, list: &databasev1.DatabaseList{}, count: count, prepare: started,
			spec: "postgresql: db, deletionPolicy: Delete, schemas: [{name: sales}], extensions: [{name: citext}]",
			check: func(run string) {
				expect(s, "the schema and the extension", sql(fmt.Sprint(run, "-", count-1), "SELECT 'sales'::regnamespace, 'A'::citext = 'a'"), "sales|t")
				s.Must(s.Client.DeleteAllOf(s.Context(), &databasev1.Database{}, client.InNamespace(s.Namespace)))
				for i := range count {
					s.WaitGone(&databasev1.Database{}, fmt.Sprint(run, "-", i))
				}
			}}
	}
	migration := func(name string, files int) kindCase {
		return kindCase{name: name, kind: &databasev1.Migration{}, list: &databasev1.MigrationList{}, count: 1, spec: "postgresql: db, configMaps: [$NAME]",
			prepare: func(run string) {
				start()
				scripts := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: run}, Data: map[string]string{}}
				for file := range files {
					scripts.Data[fmt.Sprint(file+1, "_table.sql")] = fmt.Sprintf(`CREATE TABLE "%s-%d" (id int)`, run, file)
				}
				s.Must(s.Client.Create(s.Context(), scripts))
			},
			check: func(run string) {
				expect(s, "tables", sql("app", "SELECT count(*) FROM pg_tables WHERE tablename LIKE '"+run+"-%'"), files)
			}}
	}
	pooler := func(name string, instances int) kindCase {
		return kindCase{name: name, kind: &databasev1.Pooler{}, list: &databasev1.PoolerList{}, count: 1, prepare: started,
			spec: fmt.Sprint("postgresql: db, instances: ", instances),
			check: func(run string) {
				var ready databasev1.Pooler
				s.Delete(&ready, run+"-0")
				expect(s, "healthy instances", ready.Status.HealthyInstances, instances)
			}}
	}
	// The first Backup also starts the archiver.
	backup := func(name string, prepare func()) kindCase {
		return kindCase{name: name, kind: &databasev1.Backup{}, list: &databasev1.BackupList{}, count: 1, prepare: func(string) { prepare() },
			spec:  fmt.Sprintf("postgresql: db, destination: %q, credentialsSecret: %s", archive.URL(), archive.Secret),
			check: func(run string) { expect(s, "complete", s.CompletedBackup(run+"-0") != nil, true) }}
	}
	drill := func(name string, rows int64) kindCase {
		return kindCase{name: name, kind: &databasev1.RestoreDrill{}, list: &databasev1.RestoreDrillList{}, count: 1, spec: "postgresql: db",
			check: func(run string) {
				var passed databasev1.RestoreDrill
				s.Get(&passed, run+"-0")
				expect(s, "read all rows", passed.Status.LastSuccess.Rows >= rows, true)
				s.WaitGone(&databasev1.Postgresql{}, string(passed.Scratch()))
			}}
	}
	return []kindCase{
		{name: "A DatabaseRole", kind: &databasev1.DatabaseRole{}, list: &databasev1.DatabaseRoleList{}, count: 1, spec: "postgresql: db", prepare: started,
			check: func(run string) { sql("app", `SET ROLE "`+run+`-0"`) }},
		databases("A Database with a schema and an extension", 1), databases("20 such Databases", 20),
		migration("A Migration of one file", 1), migration("A Migration of 100 files", 100),
		pooler("A Pooler of one instance", 1), pooler("A Pooler of five", 5),
		backup("A Backup of a new server", start), drill("A RestoreDrill of that Backup", 0),
		backup("A Backup of 300 MB", grow), drill("A RestoreDrill of that Backup of 300 MB", 2_000_000),
	}
}
