package rpc

import (
	"context"
	"encoding/json"
)

// MempoolSize is how much a node's mempool holds. btcd counts serialized bytes, and Core virtual ones.
type MempoolSize struct {
	Transactions int64 `json:"size"`
	Bytes        int64 `json:"bytes"`
}

// MempoolSize asks for it, without listing the transactions.
func (e Endpoint) MempoolSize(ctx context.Context) (*MempoolSize, error) {
	answer, err := call(ctx, e, "getmempoolinfo")
	if err != nil {
		return nil, err
	}
	var size MempoolSize
	if err := json.Unmarshal(answer, &size); err != nil {
		return nil, err
	}
	return &size, nil
}
