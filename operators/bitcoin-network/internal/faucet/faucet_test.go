package faucet

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/mempool"
	"github.com/btcsuite/btcd/wire/v2"

	"windlass.dev/operators/bitcoin-network/internal/chain"
)

func TestAmountsAreExact(t *testing.T) {
	for text, want := range map[string]int64{
		"1.5": 150_000_000, " 1.5 BTC\r\n": 150_000_000, "1.5btc": 150_000_000, ".1": 10_000_000, "2.": 200_000_000, "010": 1_000_000_000,
		"0.00000001": 1, "1e-05": 1000, "0.29": 29_000_000, "1.100000000": 110_000_000, "1500 sat": 1500, "1500 Sats": 1500,
		"20999999.99999999": 2_099_999_999_999_999,
	} {
		if got, err := ParseAmount(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
		if back, err := ParseAmount(BTC(want)); back != want || err != nil {
			t.Errorf("%d is written as %s", want, BTC(want))
		}
	}
	for text, want := range map[string]string{
		"": "not a number", "1,5": "decimal point", "1,500": "separator", "-1": "no sign", "1 eth": "not a number", "1/2": "not a number",
		"0x10": "not a number", "true": "not a number", strings.Repeat("9", 1e6): "not a number",
		"0.000000001": "fraction of a satoshi", "1.5 sat": "fraction of a satoshi", "21000000.00000001": "21 million", "1e99": "21 million",
	} {
		if _, err := ParseAmount(text); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestFeeRates(t *testing.T) {
	for text, want := range map[string]FeeRate{"1": 1000, "2.125 sat/vB": 2125, "5000": 5_000_000, "0.9": 0, "5001": 0, "1.0001": 0, "1 BTC": 0} {
		if got, err := ParseFeeRate(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func testKey() Key {
	private, _ := btcec.PrivKeyFromBytes([]byte("test"))
	return newKey(private)
}

func TestAPaymentIsExactAndPaysItsRate(t *testing.T) {
	dice, key := rand.New(rand.NewPCG(3, 4)), testKey()
	for range 300 {
		funds, values, total := Funds{key: key}, map[wire.OutPoint]int64{}, int64(0)
		for index := range 1 + dice.IntN(5) {
			c := chain.Coin{OutPoint: wire.OutPoint{Index: uint32(index)}, Value: 2000 + dice.Int64N(5000)}
			funds.coins, values[c.OutPoint], total = append(funds.coins, coin{Coin: c}), c.Value, total+c.Value
		}
		output, rate := wire.NewTxOut(300+dice.Int64N(total), make([]byte, 22+dice.IntN(13))), FeeRate(1000+dice.IntN(4000))
		payment, err := funds.Pay([]*wire.TxOut{output}, rate)
		if _, short := errors.AsType[*ShortfallError](err); short && total < output.Value+rate.fee(len(values), output) {
			continue
		}
		if err != nil {
			t.Fatalf("%d of %d: %v", output.Value, total, err)
		}
		fee := int64(0)
		for _, input := range payment.TxIn {
			fee += values[input.PreviousOutPoint]
		}
		for _, output := range payment.TxOut {
			fee -= output.Value
		}
		least := mempool.GetTxVirtualSize(btcutil.NewTx(payment.MsgTx)) * int64(rate) / 1000
		if payment.TxOut[0] != output || fee != payment.Fee || fee < least || fee > least+500 || len(payment.TxOut) == 2 && CheckDust(payment.TxOut[1]) != nil {
			t.Fatalf("%d of %d at %d: the fee is %d, reported as %d, and should be about %d", output.Value, total, rate, fee, payment.Fee, least)
		}
	}
}

func TestALoadSpendsExactlyItsFunding(t *testing.T) {
	const count, rate = maxLanes + 7, 1000
	load := (&Faucet{Key: testKey()}).Load([]byte("seed"), count, wire.NewTxOut(500, testKey().Script), rate)
	unspent := map[wire.OutPoint]int64{}
	for index, output := range load.Funding() {
		unspent[wire.OutPoint{Index: uint32(index)}] = output.Value
	}
	transactions, err := load.Transactions(chainhash.Hash{})
	if err != nil || len(transactions) != count {
		t.Fatal(len(transactions), err)
	}
	for number, tx := range transactions {
		fee := unspent[tx.TxIn[0].PreviousOutPoint] - 500
		delete(unspent, tx.TxIn[0].PreviousOutPoint)
		for _, rest := range load.key.CoinsIn(tx) {
			unspent[rest.OutPoint], fee = rest.Value, fee-rest.Value
		}
		if size := mempool.GetTxVirtualSize(btcutil.NewTx(tx)); fee < size || fee > size+1 {
			t.Fatalf("transaction %d of %d vB pays %d", number, size, fee)
		}
	}
	if len(unspent) > 0 {
		t.Errorf("%d coins are left with the load's key", len(unspent))
	}
}
