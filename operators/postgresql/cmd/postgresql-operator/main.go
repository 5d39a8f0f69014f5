// Command postgresql-operator runs the Postgresql controller.
package main

import (
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/postgresql/internal/controller"
)

func main() {
	startup.Main(controller.Component(&controller.Images{}))
}
