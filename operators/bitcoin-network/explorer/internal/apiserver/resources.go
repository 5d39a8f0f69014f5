package apiserver

import (
	"cmp"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apiserver/pkg/registry/rest"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/browse"
	"windlass.dev/operators/bitcoin-network/internal/faucet"
)

type (
	block           = explorerv1.BitcoinBlock
	blockList       = explorerv1.BitcoinBlockList
	transaction     = explorerv1.BitcoinTransaction
	transactionList = explorerv1.BitcoinTransactionList
)

func blocks(source *browse.Source) rest.Storage {
	return &storage[block, blockList, *block, *blockList]{
		source: source, kind: browse.Blocks, shortName: "btcblock",
		parts: func(list *blockList) (*metav1.ListMeta, *[]block) { return &list.ListMeta, &list.Items },
		columns: []column[block]{
			text("Name", func(b *block) string { return b.Name }).asName(),
			number("Height", func(b *block) int32 { return b.Height }),
			number("Txs", func(b *block) int32 { return b.Transactions }),
			number("Size", func(b *block) int32 { return b.Size }),
			text("Age", func(b *block) string { return age(b.CreationTimestamp) }),
			number("Node", func(b *block) int32 { return b.Node }).wide(),
			number("Confirmations", func(b *block) int32 { return b.Confirmations }).wide(),
			number("Weight", func(b *block) int32 { return b.Weight }).wide(),
			text("Reward", func(b *block) string { return faucet.BTC(b.RewardSatoshis) + " BTC" }).wide(),
			text("Miner", func(b *block) string { return b.MinerAddress }).wide(),
		},
	}
}

func transactions(source *browse.Source) rest.Storage {
	return &storage[transaction, transactionList, *transaction, *transactionList]{
		source: source, kind: browse.Transactions, shortName: "btctx",
		parts: func(list *transactionList) (*metav1.ListMeta, *[]transaction) { return &list.ListMeta, &list.Items },
		columns: []column[transaction]{
			text("Name", func(t *transaction) string { return t.Name }).asName(),
			text("Height", func(t *transaction) string { return cmp.Or(t.Labels[explorerv1.HeightKey], string(t.State)) }),
			text("Amount", func(t *transaction) string { return faucet.BTC(t.Satoshis) + " BTC" }),
			text("Fee", fee),
			text("Age", func(t *transaction) string { return age(t.CreationTimestamp) }),
			number("Node", func(t *transaction) int32 { return t.Node }).wide(),
			number("Confirmations", func(t *transaction) int32 { return t.Confirmations }).wide(),
			number("Inputs", func(t *transaction) int32 { return int32(len(t.Inputs)) }).wide(),
			number("Outputs", func(t *transaction) int32 { return int32(len(t.Outputs)) }).wide(),
			number("VSize", func(t *transaction) int32 { return t.VirtualSize }).wide(),
			text("Block", func(t *transaction) string { return t.Block }).wide(),
		},
	}
}

func fee(t *transaction) string {
	switch {
	case t.Coinbase:
		return "coinbase"
	case t.FeeSatoshis == nil:
		return ""
	}
	return strconv.FormatInt(*t.FeeSatoshis, 10) + " sat"
}

// age is 0s for a time in the future, which blocks have that were mined in a burst.
func age(created metav1.Time) string {
	if created.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(time.Since(created.Time), 0))
}
