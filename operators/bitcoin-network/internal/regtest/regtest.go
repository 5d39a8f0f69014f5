// Package regtest knows the chain's rules: its addresses, its blocks, and the blocks that every chain starts with.
package regtest

import (
	"crypto/sha256"
	"time"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/btcec/v2"
	"github.com/btcsuite/btcd/btcutil/v2"
	"github.com/btcsuite/btcd/chaincfg/v2"
	"github.com/btcsuite/btcd/chainhash/v2"
	"github.com/btcsuite/btcd/wire/v2"
)

// FoundingHeight is the height of a new network. Half of its rewards have matured.
const FoundingHeight = 200

// Params are the rules of the chain.
var Params = &chaincfg.RegressionNetParams

// FaucetKey derives a private key from a seed, and returns it in wallet import format with its P2WPKH address.
func FaucetKey(seed string) (wif, payTo string, err error) {
	secret := sha256.Sum256([]byte("windlass faucet " + seed))
	private, public := btcec.PrivKeyFromBytes(secret[:])
	key, err := btcutil.NewWIF(private, Params, true)
	if err != nil {
		return "", "", err
	}
	witness, err := address.NewAddressWitnessPubKeyHash(address.Hash160(public.SerializeCompressed()), Params)
	if err != nil {
		return "", "", err
	}
	return key.String(), witness.EncodeAddress(), nil
}

// Founding determines the first blocks of a network. Every node mines the same ones from it, so no node waits
// for another, and no retry or lost record can add a block.
type Founding struct {
	FaucetAddress string
	// Time is the timestamp of the last of them.
	Time time.Time
}

// Blocks mines blocks 1 to FoundingHeight.
func (f Founding) Blocks() ([]*wire.MsgBlock, error) {
	return Mine(*Params.GenesisHash, 0, FoundingHeight, f.FaucetAddress, f.Time)
}

// Mine returns count empty blocks on top of a parent, a second apart and ending at the given time.
// The same arguments give the same blocks.
func Mine(parent chainhash.Hash, parentHeight, count int32, payTo string, end time.Time) ([]*wire.MsgBlock, error) {
	script, err := PayTo(payTo)
	if err != nil {
		return nil, err
	}
	var blocks []*wire.MsgBlock
	for n := int32(1); n <= count; n++ {
		block := Template{Parent: parent, Height: parentHeight + n, Time: time.Unix(end.Unix()-int64(count-n), 0), PayTo: script}.Solve()
		blocks, parent = append(blocks, block), block.BlockHash()
	}
	return blocks, nil
}
