package host

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestHostsFullOfPodsTakeTurns(t *testing.T) {
	const pods = 25 // which one host removes at once
	for hosts, turns := range map[int]time.Duration{maxEnding / pods: 1, maxEnding/pods + 1: 2} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var purges sync.WaitGroup
			for range hosts {
				e := &fakeDocker{}
				for i := range pods {
					e.present = append(e.present, pod(fmt.Sprint(i)))
				}
				purges.Go(func() {
					assert.NoError(t, newCounter(0, Progress{}, t.Context().Err).purgeDocker(t.Context(), e, containersToRemove(e.present)))
					assert.Empty(t, e.present)
				})
			}
			purges.Wait()
			assert.Equal(t, turns*time.Second, time.Since(start).Round(time.Second))
		})
	}
}
