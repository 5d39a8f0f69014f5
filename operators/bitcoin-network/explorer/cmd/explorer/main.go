// Command explorer serves the blocks and transactions of BitcoinNetworks through the Kubernetes API.
package main

import (
	"windlass.dev/operators/bitcoin-network/explorer"
	"windlass.dev/operators/kit/startup"
)

func main() { startup.Main(explorer.Component(nil)) }
