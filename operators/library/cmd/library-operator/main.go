// The library-operator command runs the controllers of library.windlass.dev.
package main

import (
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/library"
)

func main() { startup.Main(library.Component()) }
