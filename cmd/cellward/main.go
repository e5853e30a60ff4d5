// Command cellward runs cells and talks to them.
package main

import (
	"github.com/cellward/cellward/cmd/cellward/internal/app"
	_ "github.com/cellward/cellward/cmd/cellward/internal/timerslack" // spares the processor
)

// version is set by the release script.
var version string

func main() { app.Main(version) }
