package regtest

import (
	"fmt"
	"strings"

	"github.com/btcsuite/btcd/address/v2"
	"github.com/btcsuite/btcd/chaincfg/v2"
	"github.com/btcsuite/btcd/txscript/v2"
)

// PayTo returns the output script of a regtest address.
func PayTo(text string) ([]byte, error) {
	text = strings.TrimSpace(text)
	payee, err := decode(text, Params)
	if err == nil {
		return txscript.PayToAddrScript(payee)
	}
	for name, other := range map[string]*chaincfg.Params{"mainnet": &chaincfg.MainNetParams, "testnet or signet": &chaincfg.TestNet3Params} {
		if _, err := decode(text, other); err == nil {
			return nil, fmt.Errorf("%q is a %s address; use a regtest one, which starts with bcrt1, m, n or 2", text, name)
		}
	}
	return nil, fmt.Errorf("%q is not a Bitcoin address: %w", text, err)
}

func decode(text string, chain *chaincfg.Params) (address.Address, error) {
	payee, err := address.DecodeAddress(text, chain)
	if err != nil {
		return nil, err
	}
	// DecodeAddress takes a segwit address of any chain, a public key in hex, and a witness version 1 program of
	// 20 bytes, which it turns into another address.
	if !payee.IsForNet(chain) || !strings.EqualFold(payee.EncodeAddress(), text) {
		return nil, address.ErrUnknownAddressType
	}
	return payee, nil
}
