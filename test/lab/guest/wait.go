package guest

import (
	"errors"
	"fmt"
	"time"

	"github.com/sundown/sundown/test/lab"
)

// Patience bounds every wait for a guest, which is some twenty times slower than the machine. It measures nothing.
const Patience = 10 * time.Minute

var (
	errNotYet = errors.New("it did not happen")
	errPanic  = errors.New("the guest's kernel has stopped") // which no wait will mend
)

// await polls for something that the daemon is to bring about.
func await(what string, daemon lab.Daemon, check func() error) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(500 * time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if ended := daemon.Err(); ended != nil || errors.Is(err, errPanic) || time.Now().After(deadline) {
			return fmt.Errorf("wait for %s: %w", what, errors.Join(err, ended))
		}
	}
}
