package integration

import (
	"fmt"
	"slices"
	"testing"

	"github.com/btcsuite/btcd/wire/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/kit/testenv"
)

func testPaging(t *testing.T, f *fixture) {
	n := f.newNetwork("net", 1)

	// New blocks, and a reorg above what has been listed, leave the list as it was at its first page.
	first := f.blocks(query{limit: 10})
	n.mine(0, 200, 2)
	n.mine(0, 195, 10)
	all := slices.Concat(first.Items, f.allBlocks(query{limit: 70, next: first.Continue}))
	for i, block := range all {
		if block.Height != int32(200-i) || block.Confirmations != int32(i+1) || i > 0 && all[i-1].PreviousHash != block.Hash {
			t.Fatalf("item %d is %+v", i, block)
		}
	}
	if len(all) != 201 {
		t.Errorf("there are %d blocks", len(all))
	}

	// One that replaces a block that is still to come ends it.
	first, transactions := f.blocks(query{limit: 2}), f.transactions(query{limit: 2})
	n.mine(0, 202, 4)
	if _, err := f.list(&explorerv1.BitcoinBlockList{}, query{next: first.Continue}); !apierrors.IsResourceExpired(err) {
		t.Errorf("blocks after a deep reorg: %v", err)
	}
	if _, err := f.list(&explorerv1.BitcoinTransactionList{}, query{next: transactions.Continue}); !apierrors.IsResourceExpired(err) {
		t.Errorf("transactions after a deep reorg: %v", err)
	}
	_, err := f.list(&explorerv1.BitcoinBlockList{}, query{next: first.Continue, labels: "height>1"})
	f.says(fmt.Sprint(err), "a list of another kind, namespace or selector")

	// A mempool that is mined between two pages is listed once.
	var payments []*wire.MsgTx
	var want []string
	for height := range int32(5) {
		payments = append(payments, n.payment(height+1))
		want = append(want, payments[height].TxID())
	}
	slices.Sort(want)
	testenv.Must(t, n.nodes[0].Send(t.Context(), payments...))
	transactions = f.transactions(query{labels: "coinbase=false", limit: 2})
	n.mine(0, 206, 1, payments...)
	if rest := f.allIDs(query{labels: "coinbase=false", limit: 2, next: transactions.Continue}); !slices.Equal(rest, want[2:]) {
		t.Errorf("the rest of the mempool is %v, want %v", rest, want[2:])
	}

	// On a long chain a page ends, whether it has no limit or finds nothing.
	n.mine(0, 207, 1900)
	var page explorerv1.BitcoinBlockList
	warned, err := f.list(&page, query{})
	testenv.Must(t, err)
	if f.says(warned, "too long for one answer"); len(page.Items) > 2000 || len(page.Items)+len(f.allBlocks(query{next: page.Continue})) != 2108 {
		t.Errorf("the first page of 2,108 blocks has %d", len(page.Items))
	}
	if search := f.transactions(query{fields: "address=mipcBbFg9gMiCh81Kj8tqqdgoZub1ZJRfn", limit: 500}); len(search.Items) > 0 || search.Continue == "" {
		t.Errorf("a search of the whole chain gives %+v", search)
	}

	// A list goes on from one network to the next, and a height alone no longer names one block.
	f.newNetwork("other", 1)
	var got []string
	for _, block := range f.allBlocks(query{labels: "height<3", limit: 2}) {
		got = append(got, fmt.Sprint(block.Network, block.Height))
	}
	if !slices.Equal(got, []string{"net2", "net1", "net0", "other2", "other1", "other0"}) {
		t.Errorf("two networks give %v", got)
	}
	f.says(fmt.Sprint(f.get(&explorerv1.BitcoinBlock{}, "1")), `"1" is in the networks net, other; name one, as in "net.1"`)
	first = f.blocks(query{limit: 1})
	testenv.Must(t, cluster.Delete(t.Context(), n.object))
	if _, err := f.list(&page, query{next: first.Continue}); !apierrors.IsResourceExpired(err) {
		t.Errorf("a deleted network gives %v", err)
	}
}
