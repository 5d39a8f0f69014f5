package v1

import (
	"strconv"
	"strings"
)

const (
	// BitcoinNetworkLabel and Operator are the app.kubernetes.io/name and managed-by labels of a BitcoinNetwork's children.
	BitcoinNetworkLabel, Operator = "bitcoin-network", "bitcoin-network-operator"
	// MaxNodes is the most nodes that a network can have. They are numbered from 0.
	MaxNodes = 200
	// MaxNameLength leaves room for the last node's suffix in a DNS label.
	MaxNameLength = 63 - len("-btc-199")
)

// The ports of a node, which are those that Bitcoin tools expect on regtest. Only Core has the ZMQ ports.
const (
	RPCPort      = 18443
	P2PPort      = 18444
	ZMQBlockPort = 28332
	ZMQTxPort    = 28333
)

// FaucetKeyKey is where the faucet's Secret holds its private key, in wallet import format.
const FaucetKeyKey = "wif"

// NetworkName is the name of a BitcoinNetwork, from which the names of its children derive. No suffix is the
// end of another, here or in any Windlass kind, so the names of two resources never collide.
type NetworkName string

// Names returns the source of the children's names.
func (n *BitcoinNetwork) Names() NetworkName { return NetworkName(n.Name) }

// RPC names the Service and the Secret for clients.
func (n NetworkName) RPC() string { return string(n) + "-rpc" }

// Headless names the Service that gives each node a DNS name.
func (n NetworkName) Headless() string { return string(n) + "-btc" }

// Authority names the Secret of the network's certificate authority.
func (n NetworkName) Authority() string { return string(n) + "-btc-ca" }

// Faucet names the Secret of the key that mining pays.
func (n NetworkName) Faucet() string { return string(n) + "-btc-faucet" }

// Node names a node's pod and volume claim.
func (n NetworkName) Node(ordinal int) string { return string(n) + "-btc-" + strconv.Itoa(ordinal) }

// Ordinal is the inverse of Node.
func (n NetworkName) Ordinal(name string) (ordinal int, isNode bool) {
	ordinal, err := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
	return ordinal, err == nil && n.Node(ordinal) == name
}

// Services returns the name of each Service of the network.
func (n NetworkName) Services() []string { return []string{n.RPC(), n.Headless()} }

// Secrets returns the name of each Secret of the network.
func (n NetworkName) Secrets() []string { return []string{n.RPC(), n.Authority(), n.Faucet()} }

// Nodes returns the name of every node that the network could have.
func (n NetworkName) Nodes() []string {
	names := make([]string, MaxNodes)
	for ordinal := range names {
		names[ordinal] = n.Node(ordinal)
	}
	return names
}

// The containers of a node's pod.
const NodeContainer, InstallContainer = "node", "install-agent"
