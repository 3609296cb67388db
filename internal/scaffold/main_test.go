package scaffold

import (
	"testing"

	"github.com/sundown/sundown/internal/supervise"
)

func TestMain(m *testing.M) {
	supervise.Main()
	m.Run()
}
