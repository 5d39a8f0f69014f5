package regtest

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"
)

func TestAddresses(t *testing.T) {
	const witness = "0014751e76e8199196d454941c45d1b3a323f1433bd6"
	for text, want := range map[string]string{
		"bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080":                       witness,
		" BCRT1QW508D6QEJXTDG4Y5R3ZARVARY0C5XW7KYGT080\r\n":                  witness,
		"bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt082":                       "checksum",
		"bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4":                         "a mainnet address",
		"1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa":                                 "a mainnet address",
		"tb1qw508d6qejxtdg4y5r3zarvary0c5xw7kxpjzsx":                         "a testnet or signet address",
		"0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798": "not a Bitcoin address",
		" ": "not a Bitcoin address",
	} {
		script, err := PayTo(text)
		if hex.EncodeToString(script) != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %x, %v; want %s", text, script, err, want)
		}
	}
}

// A node on a new volume must mine the blocks that the others have stored.
func TestTheFoundingBlocksNeverChange(t *testing.T) {
	_, payTo, err := FaucetKey("seed")
	if err != nil {
		t.Fatal(err)
	}
	blocks, err := Founding{FaucetAddress: payTo, Time: time.Unix(1_800_000_000, 0)}.Blocks()
	if err != nil {
		t.Fatal(err)
	}
	if got := blocks[FoundingHeight-1].BlockHash().String(); got != "0349cae6824e279d4ff4f8b7720dee7e1acbbf37e7ceec5ffb80e037f56008b9" {
		t.Errorf("block %d is %s", FoundingHeight, got)
	}
}
