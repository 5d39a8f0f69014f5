package standalone

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv2 "windlass.dev/apis/library/v2"
	"windlass.dev/e2e/harness"
)

// resourceName is the name in every manifest below.
const resourceName = "solo"

// operator says how to use one operator.
type operator struct {
	component string
	group     string
	resource  client.Object
	// manifest takes one number. Each new number is a change that only a working operator can make Ready.
	manifest string
	// pods start the names of those that the first change makes, and laterPods of those that the second does.
	pods, laterPods []string
	// prepare, if set, readies the namespace.
	prepare func(*harness.Scope)
	// writeData, if set, stores something that readData returns.
	writeData func(*harness.Scope)
	readData  func(*harness.Scope) string
}

var operators = []operator{
	{
		component: "library",
		group:     "library.windlass.dev",
		resource:  &libraryv2.Book{},
		manifest: `
apiVersion: library.windlass.dev/v1
kind: Book
metadata: {name: solo}
spec: {title: "Middlemarch, volume %d", author: Eliot}`,
		readData: func(s *harness.Scope) string {
			var book libraryv2.Book
			s.Get(&book, resourceName)
			return book.Spec.Authors[0]
		},
	},
	{
		component: "chaos",
		group:     "chaos.windlass.dev",
		resource:  &chaosv1.Monkey{},
		manifest: `
apiVersion: chaos.windlass.dev/v1
kind: Monkey
metadata: {name: solo}
spec: {count: %d, selector: app=none}`,
		prepare: func(s *harness.Scope) {
			s.Apply("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + s.Namespace + ", labels: {" + chaosv1.EnabledLabel + ": 'true'}}")
		},
		// A second run would have another time.
		readData: func(s *harness.Scope) string {
			var monkey chaosv1.Monkey
			s.Get(&monkey, resourceName)
			return monkey.Status.LastRun.At.String()
		},
	},
	{
		component: "postgresql",
		group:     "database.windlass.dev",
		resource:  &databasev1.Postgresql{},
		manifest: `
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: solo}
spec: {password: "password-%[1]d"}
---
apiVersion: database.windlass.dev/v1
kind: Pooler
metadata: {name: pool-%[1]d}
spec: {postgresql: solo, instances: 1}`,
		pods:      []string{"solo-pg-1", "pool-1"},
		laterPods: []string{"pool-2"},
		writeData: func(s *harness.Scope) { query(s, "create table kept as select gen_random_uuid() as id") },
		readData:  func(s *harness.Scope) string { return query(s, "select id from kept") },
	},
	{
		component: "bitcoin-network",
		group:     "bitcoin.windlass.dev",
		resource:  &bitcoinv1.BitcoinNetwork{},
		manifest: `
apiVersion: bitcoin.windlass.dev/v1
kind: BitcoinNetwork
metadata: {name: solo}
spec: {nodes: %d}`,
		pods:      []string{"solo-btc-0"},
		laterPods: []string{"solo-btc-1"},
		// A node that lost its volume would mine the first 200 blocks again, but not this one.
		writeData: func(s *harness.Scope) {
			_, err := s.BitcoinClient(resourceName, 0).Generate(1)
			s.Must(err)
		},
		readData: func(s *harness.Scope) string {
			tip, err := s.BitcoinClient(resourceName, 0).GetBestBlockHash()
			s.Must(err)
			return tip.String()
		},
	},
}

func query(s *harness.Scope, statement string) string {
	s.Helper()
	var server databasev1.Postgresql
	s.Get(&server, resourceName)
	if server.Status.Active == nil {
		s.Fatal("the server has no primary")
	}
	return s.Exec(server.Status.Active.Name, "psql", "--no-align", "--tuples-only", "--command", statement)
}
