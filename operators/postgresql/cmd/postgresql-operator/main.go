// Command postgresql-operator runs the Postgresql controller.
package main

import (
	"os"
	"runtime/debug"

	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/controller"
)

func main() {
	// Most of the heap is the cache, and by default as much again would be garbage.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	startup.Main(controller.Component(&controller.Images{}))
}
