package status

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv2 "windlass.dev/apis/library/v2"
)

func parse[T client.Object](object T, manifest string) T {
	if err := yaml.UnmarshalStrict([]byte(manifest), object); err != nil {
		panic(err)
	}
	return object
}

var (
	server = parse(&databasev1.Postgresql{}, `
metadata: {name: shop}
status:
  conditions: [{type: Ready, status: "False", reason: Degraded, message: a standby is down}, {type: Archiving, status: "False", message: no answer}]
  active: {name: shop-pg-2}
  instances:
    - {name: shop-pg-1, node: a, healthy: true, role: standby, lsn: 0/30, lagBytes: 1572864}
    - {name: shop-pg-2, node: b, healthy: true, role: primary, lsn: 0/40, timeline: 2}
    - {name: shop-pg-3, node: c, message: "\e[2J\"gone\" \\N &lt;"}
  archive:
    destination: s3://backups/shop?endpoint=http://s3
    window: {from: "2027-01-04T10:00:00.200000Z", to: "2027-01-04T11:00:00.900000Z"}`)
	backup = parse(&databasev1.Backup{}, `
metadata: {name: nightly}
spec: {postgresql: shop}
status: {conditions: [{type: Ready, status: "False", reason: Failed, message: no bucket}, {type: Stalled, status: "True"}]}`)
	network = parse(&bitcoinv1.BitcoinNetwork{}, `
metadata: {name: net}
spec: {topology: {type: Ring}}
status:
  conditions: [{type: Ready, status: "True", reason: Ready}]
  height: 205
  readyNodes: 3
  partitions: [[0, 1], [2, 3]]
  tips: [{hash: aaaaaaaaaaaaaaaa, height: 205, nodes: [2]}, {hash: bbbbbbbbbbbbbbbb, height: 204, nodes: [0, 1]}]
  nodes:
    - {ordinal: 0, ready: true, implementation: btcd, peers: 2, linkedTo: [1]}
    - {ordinal: 1, ready: true, implementation: core, peers: 1, linkedTo: [0]}
    - {ordinal: 2, ready: true, implementation: btcd}
    - {ordinal: 3, implementation: btcd, message: is pending}`)
	staleBook = parse(&libraryv2.Book{}, `
metadata: {name: emma, generation: 2}
status: {conditions: [{type: Ready, status: "True", reason: Ready, observedGeneration: 1}]}`)
)

func TestText(t *testing.T) {
	for name, test := range map[string]struct {
		asked, related []client.Object
		ready          bool
		want           string
	}{
		"a degraded server": {asked: []client.Object{backup, server}, want: `
… Postgresql shop  Degraded  a standby is down
  shop-pg-2     ✓ primary  timeline 2   0/40  b
  ├─ shop-pg-1  ✓ standby  lag 1.5 MiB  0/30  a
  └─ shop-pg-3  ✗ down                        c  \x1b[2J"gone" \N &lt;
  Archive         ✗ s3://backups/shop: no answer
  Restore window  2027-01-04T10:00:01Z to 2027-01-04T11:00:00Z
  ✗ Backup nightly  Failed  no bucket
`},
		"a fork, without what depends on others": {asked: []client.Object{network}, related: []client.Object{backup}, ready: true, want: `
✓ BitcoinNetwork net  Ready  3 nodes, Ring topology, height 205
  tip aaaaaaaaaaaa at height 205, the best
  └─ node 2  ✓ btcd  no links
  tip bbbbbbbbbbbb at height 204, 1 block lower
  ├─ node 0  ✓ btcd  ↔ 1 and 1 other peer
  └─ node 1  ✓ core  ↔ 0
  not answering
  └─ node 3  ✗ btcd  is pending
  Partition  0,1 | 2,3
`},
		"an orphan, and a status of an older spec": {asked: []client.Object{staleBook, backup}, want: `
✗ Backup nightly  Failed   no bucket
… Book emma       Pending  its operator has not seen the latest spec yet
`},
	} {
		summary := Summarize(test.asked, test.related)
		if got := "\n" + summary.Text(Style{}); got != test.want || summary.Ready != test.ready {
			t.Errorf("%s: ready is %t, and the text is%s\nwant%s", name, summary.Ready, got, test.want)
		}
	}
}

func TestDOT(t *testing.T) {
	graph := Summarize([]client.Object{server, network}, nil).DOT()
	for part, count := range map[string]int{
		`label="shop-pg-3\ndown\n\\x1b[2J\"gone\" \\N &amp;lt;"`:                             1,
		`"/Postgresql/shop/shop-pg-2" -> "/Postgresql/shop/shop-pg-1" [label="lag 1.5 MiB"]`: 1,
		`-> "/Postgresql/shop/shop-pg-3"`:                                                    0,
		"dir=none":                                                                           1,
		"fillcolor=" + campFills[1]:                                                          2,
	} {
		if got := strings.Count(graph, part); got != count {
			t.Errorf("%s is there %d times, not %d:\n%s", part, got, count, graph)
		}
	}
}
