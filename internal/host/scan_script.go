package host

import (
	_ "embed" // for the scripts
	"slices"
	"strconv"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/remote"
)

//go:embed system.sh
var systemFunctions string

// scanScript describes the system and then, in the same session, takes the inventory.
func scanScript(s distro.Settings, needsRoot, forDisplay bool) string {
	return remote.Script(systemFunctions,
		slices.Concat([]string{"describe_system", rancherState}, distro.OpenRCServices, distro.RootHints()),
		append([]string{"run_inventory", inventoryScript(s, forDisplay), strconv.FormatBool(needsRoot), strconv.FormatBool(forDisplay)}, distro.RootHints()...))
}
