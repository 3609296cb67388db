package bench

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func machine() string {
	cores := fmt.Sprintf("%d cores, %s", runtime.NumCPU(), runtime.GOARCH)
	info, _ := os.ReadFile("/proc/cpuinfo") // not every machine names its model
	if model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); model != nil {
		return cores + ", " + string(model[1])
	}
	return cores
}

// awaitIdleMachine keeps a busy machine's figures out of the manual. It gives the row before time to clear up.
func awaitIdleMachine(t *testing.T) {
	const mostBusyCores, seconds = 0.3, 30
	var busyCores float64
	for range seconds {
		before := busySeconds(t)
		time.Sleep(time.Second)
		if busyCores = busySeconds(t) - before; busyCores <= mostBusyCores {
			return
		}
	}
	t.Fatalf("other programs keep %.1f cores busy: end them, or measure without -publish", busyCores)
}

func busySeconds(t *testing.T) float64 {
	const ticksPerSecond = 100
	stat, err := os.ReadFile("/proc/stat")
	require.NoError(t, err)
	var user, nice, system float64
	_, err = fmt.Sscanf(string(stat), "cpu %f %f %f", &user, &nice, &system)
	require.NoError(t, err)
	return (user + nice + system) / ticksPerSecond
}
