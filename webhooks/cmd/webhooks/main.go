// The webhooks command is the admission service of every Windlass API group.
package main

import (
	"windlass.dev/operators/kit/startup"
	"windlass.dev/webhooks"
)

func main() { startup.Main(webhooks.Component()) }
