package browse

import (
	"encoding/base64"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// token holds all that the next page needs, so any replica can serve it. A forged one gains nothing: it only skips
// part of what its request may list anyway.
type token struct {
	// Query is a digest of the kind, the namespace and the selectors.
	Query string `json:"q"`
	// Network is the key of the first network that is not finished, and Place is set if that has been begun.
	Network string `json:"n"`
	Place   *place `json:"p,omitempty"`
}

// place is how far a list has come on one chain. Lists run from the tip down, and a block's hash vouches for all blocks
// below it. So while Hash is on the best chain, the rest of the list is as it was at the first page.
type place struct {
	Node int32 `json:"o"`
	// Tip is the chain's height at the first page.
	Tip int32 `json:"t"`
	// Height and Hash are those of the highest block that is not finished, and Skip counts its finished transactions.
	Height int32  `json:"h"`
	Hash   string `json:"b"`
	Skip   uint32 `json:"s,omitempty"`
	// After is the last id that was listed of the mempool.
	After       string `json:"a,omitempty"`
	PastMempool bool   `json:"m,omitempty"`
}

func (t token) String() string {
	text, _ := json.Marshal(t) // It holds only strings and numbers.
	return base64.RawURLEncoding.EncodeToString(text)
}

func parseToken(text, query string) (t token, err error) {
	if text == "" {
		return token{Query: query}, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(decoded, &t) != nil {
		return t, apierrors.NewBadRequest("the continue token is not one of the explorer's")
	}
	if t.Query != query {
		return t, apierrors.NewBadRequest("the continue token is from a list of another kind, namespace or selector")
	}
	return t, nil
}
