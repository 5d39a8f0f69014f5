package integration

import (
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/kit/testenv"
)

// The status calls every node ready throughout, as it does for some seconds after a failure.
func testFailures(t *testing.T, f *fixture) {
	n := f.newNetwork("net", 2)
	n.mine(0, 200, 1)
	n.report()
	fallsBack := func(q query, warning string) {
		t.Helper()
		var list explorerv1.BitcoinBlockList
		warned, err := f.list(&list, q)
		if f.says(warned, warning); err != nil || len(list.Items) != 5 || list.Items[0].Node != 1 || list.Items[0].Height != 200 {
			t.Fatalf("got %+v, %v", list.Items, err)
		}
	}
	fails := func(q query, message string) {
		t.Helper()
		_, err := f.list(&explorerv1.BitcoinBlockList{}, q)
		if f.says(fmt.Sprint(err), message); !apierrors.IsServiceUnavailable(err) {
			t.Errorf("got %v", err)
		}
	}
	begun := f.blocks(query{limit: 1})

	n.nodes[0].hangAt.Store(n.nodes[0].requests.Load() + 3)
	fallsBack(query{limit: 5}, "node 0 does not answer in time, so another node")
	fallsBack(query{limit: 5, next: begun.Continue}, "node 0 does not answer in time, so this is what net-btc-1 has")

	n.nodes[1].stop()
	fails(query{labels: "node=1"}, "node 1 is not running")
	fails(query{}, "node 0 does not answer in time, and no other node answers")
	n.nodes[0].stop()
	if err := f.get(&explorerv1.BitcoinBlock{}, "net.1"); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("a block of a dead network gives %v", err)
	}

	f.says(f.kubectl("api-resources"), "bitcoinblocks")
	response, err := http.Get("http://" + f.health + "/readyz")
	testenv.Must(t, err)
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Errorf("/readyz gives %s", response.Status)
	}
	f.newNetwork("other", 1)
	f.says(f.kubectl("get", "bitcoinblocks", "--selector=height=tip"), "Warning: left out: BitcoinNetwork "+f.namespace+"/net: node 0 is not running", "other.")
}
