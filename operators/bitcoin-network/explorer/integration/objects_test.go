package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/kit/testenv"
)

// Node 0 has a branch to 202 with a payment in 201, and another in its mempool. Node 1 has a branch to 201.
func testObjects(t *testing.T, f *fixture) {
	n := f.newNetwork("net", 2)
	confirmed, waiting := n.payment(1), n.payment(2)
	paid, side := n.mine(0, 200, 2, confirmed)[0], n.mine(1, 200, 1)[0]
	testenv.Must(t, n.nodes[0].Send(t.Context(), waiting))
	n.report()
	hash, coinbase := paid.BlockHash().String(), paid.Transactions[0].TxID()

	f.says(f.kubectl("get", "bitcoinblocks"), "NAME HEIGHT TXS SIZE AGE net.", fmt.Sprintf("net.%s 201 2 %d ", hash, paid.SerializeSize()),
		"net."+regtest.Params.GenesisHash.String()+" 0 1 285 ")
	f.says(f.kubectl("get", "btcblock", "net.201", "--output=wide"), "AGE NODE CONFIRMATIONS WEIGHT REWARD MINER", " 25 BTC "+n.faucet)
	f.says(f.kubectl("get", "bitcointransactions", "--output=wide"), "NAME HEIGHT AMOUNT FEE AGE NODE CONFIRMATIONS INPUTS OUTPUTS VSIZE BLOCK",
		"net."+waiting.TxID()+" mempool 49.999975 BTC 2500 sat <none> 0 0 1 1 110 <none>", "net."+coinbase+" 201 25 BTC coinbase", " 0 2 1 1 110 "+hash)

	var tx explorerv1.BitcoinTransaction
	testenv.Must(t, f.get(&tx, confirmed.TxID()))
	if input := tx.Inputs[0]; tx.Block != hash || *tx.Height != 201 || *tx.FeeSatoshis != fee || tx.Outputs[0].Address != payee ||
		input.Address != n.faucet || *input.Satoshis != 50e8 || input.TxID != n.block(0, 1).Transactions[0].TxID() {
		t.Errorf("the payment is %+v", tx)
	}
	for _, id := range []string{waiting.TxID(), side.Transactions[0].TxID(), n.block(0, 0).Transactions[0].TxID()} {
		if err := f.get(&tx, "net."+id); err != nil || tx.TxID != id {
			t.Errorf("transaction %s gives %s, %v", id, tx.TxID, err)
		}
	}
	var block explorerv1.BitcoinBlock
	for name, want := range map[string]string{
		"net." + hash: hash, strings.ToUpper(hash): hash, "201": hash, "NET.Tip": n.block(0, 202).BlockHash().String(), side.BlockHash().String(): side.BlockHash().String(),
	} {
		if err := f.get(&block, name); err != nil || block.Name != "net."+want {
			t.Errorf("block %s gives %s, %v", name, block.Name, err)
		}
	}
	for _, name := range []string{"net.203", "other.1", coinbase} {
		if err := f.get(&block, name); !apierrors.IsNotFound(err) {
			t.Errorf("block %s gives %v", name, err)
		}
	}

	for q, want := range map[query][]int32{
		{labels: "height>199"}:                            {202, 201, 200},
		{labels: "height>199,node=1"}:                     {201, 200},
		{labels: "height in (0,7,tip,900),height!=7"}:     {202, 0},
		{labels: "height<3,!colour", fields: "height!=1"}: {2, 0},
		{fields: "network=net, Height = 007"}:             {7},
		{fields: "hash=" + hash}:                          {201},
		{fields: "hash=" + hash + ",node=1"}:              nil,
		{fields: "metadata.name=net." + hash}:             {201},
		{labels: "network!=net"}:                          nil,
		{labels: "node=2"}:                                nil,
	} {
		if got := heightsOf(f.allBlocks(q)); !slices.Equal(got, want) {
			t.Errorf("%+v selects %v, want %v", q, got, want)
		}
	}
	for q, want := range map[query][]string{
		{labels: "state=Mempool"}:                       {waiting.TxID()},
		{labels: "state=mempool,node=1"}:                nil,
		{labels: "!height"}:                             {waiting.TxID()},
		{labels: "height=201"}:                          {coinbase, confirmed.TxID()},
		{labels: "height=201,node=1"}:                   {side.Transactions[0].TxID()},
		{fields: "block=" + hash, limit: 1}:             {coinbase, confirmed.TxID()},
		{labels: "coinbase=false"}:                      {waiting.TxID(), confirmed.TxID()},
		{fields: "address=" + strings.ToUpper(payee)}:   {waiting.TxID(), confirmed.TxID()},
		{fields: "state=confirmed,address=" + payee}:    {confirmed.TxID()},
		{fields: "txid=" + coinbase + ",coinbase=true"}: {coinbase},
	} {
		if got := f.allIDs(q); !slices.Equal(got, want) {
			t.Errorf("%+v selects %v, want %v", q, got, want)
		}
	}

	// Reading every block would take a request for each 50.
	for q, most := range map[query]int64{{fields: "height=3"}: 3, {fields: "block=" + hash}: 5, {labels: "state=mempool"}: 5, {labels: "node=1,height=1"}: 0} {
		before := n.nodes[0].requests.Load()
		if f.allIDs(q); n.nodes[0].requests.Load()-before > most {
			t.Errorf("%+v took %d requests", q, n.nodes[0].requests.Load()-before)
		}
	}
}

func heightsOf(blocks []explorerv1.BitcoinBlock) (heights []int32) {
	for _, block := range blocks {
		heights = append(heights, block.Height)
	}
	return heights
}
