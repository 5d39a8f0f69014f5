package selector

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/btcsuite/btcd/chainhash/v2"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
)

// normalise returns the spelling that objects have. That of an address is its script, as hex.
func normalise(key, typed string) (string, error) {
	value := strings.ToLower(typed)
	switch key {
	case explorerv1.NodeKey:
		return number(value, "an ordinal, such as 0")
	case explorerv1.HeightKey:
		if value == explorerv1.Tip {
			return value, nil
		}
		return number(value, "a number from 0, or "+explorerv1.Tip)
	case explorerv1.HashKey, explorerv1.TxIDKey, explorerv1.BlockKey:
		if hash, err := hex.DecodeString(value); err != nil || len(hash) != chainhash.HashSize {
			return "", fmt.Errorf("%q is not a hash of 64 hex digits", typed)
		}
	case explorerv1.StateKey:
		if state := explorerv1.State(value); state != explorerv1.Mempool && state != explorerv1.Confirmed {
			return "", fmt.Errorf("%q is neither %s nor %s", typed, explorerv1.Mempool, explorerv1.Confirmed)
		}
	case explorerv1.CoinbaseKey:
		if value != "true" && value != "false" {
			return "", fmt.Errorf("%q is neither true nor false", typed)
		}
	case explorerv1.AddressKey:
		script, err := regtest.PayTo(typed)
		return hex.EncodeToString(script), err
	}
	return value, nil
}

func number(value, wanted string) (string, error) {
	parsed, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return "", fmt.Errorf("%q is not %s", value, wanted)
	}
	return strconv.FormatUint(parsed, 10), nil
}
