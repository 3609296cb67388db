package engine

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheMemoryLimitMakesRoomForWhatIsInUse(t *testing.T) {
	const size = 400 << 20
	awaitLimit := func(holds func(limit int64) bool) {
		require.Eventually(t, func() bool { runtime.GC(); return holds(debug.SetMemoryLimit(-1)) }, patience, 10*time.Millisecond)
	}
	followMemoryInUse()
	require.Less(t, debug.SetMemoryLimit(-1), int64(size))

	state := make([]byte, size)
	awaitLimit(func(limit int64) bool { return limit > size*3/2 })
	runtime.KeepAlive(state)
	awaitLimit(func(limit int64) bool { return limit < size })
}
