// Package e2e_test runs the real commands against the lab, and looks at the world afterwards.
package e2e_test

import (
	"testing"

	"github.com/sundown/sundown/test/lab/fakerke"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestMain(m *testing.M) {
	fakerke.Main()
	operator.Main(m)
}
