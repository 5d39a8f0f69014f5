// The chaos-operator command runs the controllers of chaos.windlass.dev.
package main

import (
	"windlass.dev/operators/chaos"
	"windlass.dev/operators/kit/startup"
)

func main() { startup.Main(chaos.Component()) }
