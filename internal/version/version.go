// Package version says which build of Sundown this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// version is set by the linker.
var version string

// String returns the release, or the module's version under `go install`.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version)
	}
	return version
}
