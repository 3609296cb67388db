package tools

import "os"

// T is the part of testing.TB that Need uses.
type T interface {
	Helper()
	Skipf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Need returns the tool's path, or gives the test up as Unavailable does.
func Need(t T, tool Tool) string {
	t.Helper()
	path, err := tool.Path()
	if err != nil {
		Unavailable(t, err)
	}
	return path
}

// Unavailable skips a test whose prerequisite is missing. With CI=true it fails the test instead.
func Unavailable(t T, reason error) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%v", reason)
	}
	t.Skipf("%v", reason)
}
