package engine

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// paceCollector fits Go's garbage collector to a command that holds a server, unless the user has set it. Left alone, it runs
// many times while a small run starts, and lets the largest run's garbage grow as large as its data.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(300)
		followMemoryInUse()
	}
})

// followMemoryInUse sets the soft limit now, and again after each collection.
func followMemoryInUse() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(samples)
	debug.SetMemoryLimit(memoryLimit(int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())))
	// The next collection finds this unreachable. A smaller object might share its block with a live one.
	runtime.AddCleanup(new([32]byte), func(struct{}) { followMemoryInUse() }, struct{}{})
}

// memoryLimit is enough for the largest cluster. Past that it tends to Go's own pace, since under a
// fixed limit a large Terraform state would keep the collector running all the time.
func memoryLimit(inUse int64) int64 {
	const usual, saved = 145 << 20, 70 << 20
	return max(usual, 2*inUse-saved)
}
