// Command sundown-worker runs Sundown's workflows on a team's own Temporal.
package main

import (
	"os"

	"github.com/sundown/sundown/internal/daemon"
	"github.com/sundown/sundown/internal/supervise"
)

func main() {
	supervise.Main()
	os.Exit(daemon.Main())
}
