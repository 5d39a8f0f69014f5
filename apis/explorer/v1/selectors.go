package v1

// These are both labels and selectable fields. The labels have no prefix, since nobody else can label these objects.
const (
	NetworkKey = "network"
	NodeKey    = "node"
	HeightKey  = "height"
	// StateKey and CoinbaseKey are for transactions only.
	StateKey    = "state"
	CoinbaseKey = "coinbase"
)

// These are fields only: a hash is too long for a label, and a transaction pays many addresses.
const (
	// HashKey is for blocks, and the others are for transactions.
	HashKey    = "hash"
	TxIDKey    = "txid"
	BlockKey   = "block"
	AddressKey = "address"
)

// Tip stands for the height of the best block, in a selector or a name.
const Tip = "tip"

// Name returns the name of a block or a transaction. A network's name has no dot.
func Name(network, hash string) string { return network + "." + hash }
