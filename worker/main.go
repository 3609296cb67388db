// Command sundown-worker runs Sundown's workflows on a team's own Temporal.
package main

import (
	"os"

	"github.com/sundown/sundown/internal/daemon"
)

func main() {
	os.Exit(daemon.Main())
}
