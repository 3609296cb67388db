package runs

import (
	"errors"
	"slices"
	"sync"

	"github.com/sundown/sundown/internal/report"
	"github.com/sundown/sundown/internal/webhook"
)

// undelivered holds the notifications of an embedded worker whose last attempt failed.
// That worker ends with the command and has no log, so the user is told of them.
type undelivered struct {
	mu       sync.Mutex
	failures []failedNotification
}

type failedNotification struct {
	message report.Message
	err     error
}

func (u *undelivered) record(message report.Message, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.failures = slices.DeleteFunc(u.failures, func(f failedNotification) bool { return f.message.Text == message.Text })
	if err != nil {
		u.failures = append(u.failures, failedNotification{message, err})
	}
}

func (u *undelivered) tell(say func(format string, args ...any)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, f := range u.failures {
		// A webhook that did not answer may have the message all the same.
		verdict := "may not have been"
		if _, refused := errors.AsType[webhook.Refusal](f.err); refused {
			verdict = "was not"
		}
		say("The notification %q %s delivered: %v.", f.message.Subject(), verdict, f.err)
	}
}
