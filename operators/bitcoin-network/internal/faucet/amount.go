package faucet

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/btcsuite/btcd/btcutil/v2"
)

// The fee rates that every node takes, in satoshis for 1,000 virtual bytes. Core refuses one over 10,000 sat/vB.
const minFeeRate, maxFeeRate = 1_000, 5_000_000

// FeeRate is in satoshis for 1,000 virtual bytes.
type FeeRate int64

var quantity = regexp.MustCompile(`^((?:\d{1,16}(?:\.\d{0,30})?|\.\d{1,30})(?:e[-+]?\d{1,2})?)\s*([a-z/]*)$`)

// ParseAmount returns the satoshis in a number of BTC, or of the unit that follows it.
func ParseAmount(text string) (int64, error) {
	amount, err := parse(text, map[string]int64{"": 1e8, "btc": 1e8, "sat": 1, "sats": 1, "satoshi": 1, "satoshis": 1}, `1.5, in BTC, or "1500 sat"`)
	switch {
	case err != nil:
		return 0, err
	case !amount.IsInt():
		return 0, fmt.Errorf("%.60q has a fraction of a satoshi; BTC has 8 decimals", text)
	case amount.Cmp(big.NewRat(btcutil.MaxSatoshi, 1)) > 0:
		return 0, fmt.Errorf("%.60q is more than the 21 million BTC that can exist", text)
	}
	return amount.Num().Int64(), nil
}

// ParseFeeRate reads satoshis for each virtual byte.
func ParseFeeRate(text string) (FeeRate, error) {
	rate, err := parse(text, map[string]int64{"": 1000, "sat/vb": 1000, "sats/vb": 1000, "sat/vbyte": 1000}, "2.5, in sat/vB")
	if err != nil {
		return 0, err
	}
	if !rate.IsInt() || rate.Cmp(big.NewRat(minFeeRate, 1)) < 0 || rate.Cmp(big.NewRat(maxFeeRate, 1)) > 0 {
		return 0, fmt.Errorf("%.60q is not from %d to %d sat/vB, with at most 3 decimals", text, minFeeRate/1000, maxFeeRate/1000)
	}
	return FeeRate(rate.Num().Int64()), nil
}

func parse(text string, units map[string]int64, example string) (*big.Rat, error) {
	if parts := quantity.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); parts != nil && units[parts[2]] != 0 {
		if number, ok := new(big.Rat).SetString(parts[1]); ok {
			return number.Mul(number, big.NewRat(units[parts[2]], 1)), nil
		}
	}
	return nil, fmt.Errorf("%.60q is not a number such as %s; use a decimal point, and no sign or separator", text, example)
}

// BTC writes satoshis as an exact number of BTC.
func BTC(satoshis int64) string {
	return strings.TrimSuffix(strings.TrimRight(big.NewRat(satoshis, 1e8).FloatString(8), "0"), ".")
}
