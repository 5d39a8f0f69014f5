package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

const plainGet = "kubectl get"

// pluginBenchmark times whole runs of kubectl, from its start to its end.
type pluginBenchmark struct {
	harness.Kubectl
	t    *testing.T
	rows []row
}

// pluginInput is one size of everything. The peer's server is in a namespace of its own.
type pluginInput struct {
	ours, theirs, library   *harness.Scope
	instances, nodes, books int
}

// TestPlugin times each command on a small and a large input. KUBECTL_CNPG names CloudNativePG's plugin, to time beside it.
func TestPlugin(t *testing.T) {
	cluster, peerPlugin := harness.Connect(t, harness.DevelopmentCluster), os.Getenv("KUBECTL_CNPG")
	inputs := []*pluginInput{{instances: 1, nodes: 3, books: 3}, {instances: 3, nodes: 12, books: 1000}}
	for _, in := range inputs {
		in.ours, in.library = cluster.NewScope(t), cluster.NewScope(t)
		if peerPlugin != "" {
			in.theirs = cluster.NewScope(t)
		}
		in.apply()
	}
	b := &pluginBenchmark{Kubectl: harness.BuildPlugin(t, "bench"), t: t}
	if peerPlugin != "" {
		b.Install(inputs[0].theirs, peer.name, peerPlugin)
	}
	for _, in := range inputs {
		in.await()
	}
	s := inputs[0].ours
	b.repeat(*runs, func() {
		b.time(s, "version --client", windlass.name, "windlass version --client")
		b.time(s, "version --client", plainGet, "version --client")
		b.time(s, "version", windlass.name, "windlass version")
		b.time(s, "version", plainGet, "version")
	})
	for _, measure := range []func(*pluginInput){b.namespace, b.server, b.network, b.changeServer} {
		for _, in := range inputs {
			measure(in)
		}
	}
}

func (in *pluginInput) apply() {
	in.ours.CopyDevS3Secret()
	for s, p := range map[*harness.Scope]product{in.ours: windlass, in.theirs: peer} {
		if s != nil {
			s.Apply(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: %s", p.kind.APIVersion, p.kind.Kind, p.name, p.spec(in.instances, s.PostgresImage(17))))
		}
	}
	in.ours.Apply(fmt.Sprintf("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinNetwork\nmetadata: {name: net}\nspec: {nodes: %d, storage: {ephemeral: true}}", in.nodes))
}

func (in *pluginInput) await() {
	for _, book := range slices.Backward(stock(in.library, in.books)) {
		in.library.WaitReady(&libraryv2.Book{}, book.Name)
	}
	in.ours.WaitReady(&databasev1.Postgresql{}, windlass.name)
	in.ours.WaitReady(&bitcoinv1.BitcoinNetwork{}, "net")
	if in.theirs != nil {
		(&server{product: peer, Scope: in.theirs}).create(in.instances)
	}
}

func (b *pluginBenchmark) namespace(in *pluginInput) {
	s, size := in.library, fmt.Sprintf(", %d Books", in.books)
	b.repeat(*runs, func() {
		b.time(s, "status"+size, windlass.name, "windlass status")
		b.time(s, "status"+size, plainGet, "get windlass")
		b.time(s, "status -o json"+size, windlass.name, "windlass status -o json")
		b.time(s, "status -o json"+size, plainGet, "get windlass -o json")
		b.time(s, "completion"+size, windlass.name, "__complete windlass status book b")
		b.time(s, "completion"+size, plainGet, "__complete get book b")
		b.time(s, "report"+size, windlass.name, "windlass report --file "+filepath.Join(b.t.TempDir(), "report.tar.gz"))
		b.time(s, "report"+size, plainGet, "get windlass -o yaml")
	})
}

func (b *pluginBenchmark) server(in *pluginInput) {
	s, size := in.ours, fmt.Sprintf(", instances: %d", in.instances)
	var pg databasev1.Postgresql
	s.WaitReady(&pg, windlass.name)
	b.repeat(*runs, func() {
		b.time(s, "status pg"+size, windlass.name, "windlass status pg/windlass")
		b.time(s, "status pg"+size, plainGet, "get pg windlass")
		b.time(s, "pg psql"+size, windlass.name, "windlass pg psql windlass -- -c SELECT")
		b.time(s, "pg psql"+size, plainGet, "exec -i "+pg.Status.Active.Name+" -- psql -c SELECT")
		if in.theirs != nil {
			b.time(in.theirs, "status pg"+size, peer.name, "cnpg status cnpg")
			b.time(in.theirs, "pg psql"+size, peer.name, "cnpg psql cnpg --tty=false -- -c SELECT")
		}
		b.time(s, "connect pg"+size, windlass.name, "windlass connect pg/windlass -- true")
		b.time(s, fmt.Sprintf("report%s, nodes: %d", size, in.nodes), windlass.name, "windlass report --file "+filepath.Join(b.t.TempDir(), "report.tar.gz"))
	})
}

func (b *pluginBenchmark) network(in *pluginInput) {
	s, size := in.ours, fmt.Sprintf(", %d nodes", in.nodes)
	b.repeat(*runs, func() {
		for _, command := range [][2]string{
			{"btc rpc", "net getblockcount"}, {"btc pay", "net " + payee + " 0.001"}, {"btc mine", "net"}, {"btc reorg", "net 1"},
			{"btc partition", "net 0"}, {"btc heal", "net"},
		} {
			b.time(s, command[0]+size, windlass.name, "windlass "+command[0]+" "+command[1])
		}
		s.WaitReady(&bitcoinv1.BitcoinNetwork{}, "net")
		b.time(s, "status btcnet"+size, windlass.name, "windlass status btcnet/net")
		b.time(s, "status btcnet"+size, plainGet, "get btcnet net")
		b.time(s, "status -o dot"+size, windlass.name, "windlass status btcnet/net -o dot")
		b.time(s, "connect btcnet"+size, windlass.name, "windlass connect btcnet/net -- true")
	})
}

func (b *pluginBenchmark) changeServer(in *pluginInput) {
	s, size := in.ours, fmt.Sprintf(", instances: %d", in.instances)
	defer func() { s.DevBucket().Remove(s.Namespace + "/") }()
	b.repeat(*runs, func() {
		b.time(s, "pg backup"+size, windlass.name, "windlass pg backup windlass --credentials-secret dev-s3 --destination s3://backups/"+s.Namespace)
		if in.instances > 1 {
			b.time(s, "pg switchover"+size, windlass.name, "windlass pg switchover windlass")
		}
	})
	// These wait for pods to start, so they get a third of the runs.
	copies := 0
	b.repeat((*runs+2)/3, func() {
		copies++
		name := fmt.Sprint("copy-", copies)
		b.time(s, "pg restore"+size, windlass.name, fmt.Sprintf("windlass pg restore %s --from windlass --instances %d", name, in.instances))
		b.time(s, "pg hibernate"+size, windlass.name, "windlass pg hibernate "+name)
		b.time(s, "pg resume"+size, windlass.name, "windlass pg resume "+name)
		s.Delete(&databasev1.Postgresql{}, name)
	})
	// It would go on archiving into the folder that is about to be emptied.
	s.Delete(&databasev1.Postgresql{}, windlass.name)
	s.WaitGone(&databasev1.Postgresql{}, windlass.name)
}

func (b *pluginBenchmark) repeat(count int, run func()) {
	for range count {
		run()
	}
	var text strings.Builder
	text.WriteString("| Median (range) | Windlass | Plain kubectl | CloudNativePG |\n|---|---|---|---|\n")
	for _, r := range b.rows {
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", r.Name, r.cell(windlass.name), r.cell(plainGet), r.cell(peer.name))
	}
	writeReport(b.t, "plugin", b.rows, map[string]string{".md": strings.ReplaceAll(text.String(), "not run", "")})
}

func (b *pluginBenchmark) time(s *harness.Scope, name, series, commandLine string) {
	s.Helper()
	index := slices.IndexFunc(b.rows, func(r row) bool { return r.Name == name })
	if index < 0 {
		index, b.rows = len(b.rows), append(b.rows, row{Name: name, Unit: "ms", Runs: map[string][]float64{}})
	}
	began := time.Now()
	b.Run(s, strings.Fields(commandLine)...)
	b.rows[index].Runs[series] = append(b.rows[index].Runs[series], time.Since(began).Seconds()*1000)
}
