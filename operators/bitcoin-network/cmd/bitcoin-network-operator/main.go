// Command bitcoin-network-operator runs BitcoinNetworks.
package main

import (
	"windlass.dev/operators/bitcoin-network/internal/controller"
	"windlass.dev/operators/kit/startup"
)

func main() {
	startup.Main(controller.Component(controller.Settings{}))
}
