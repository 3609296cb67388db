package cli

import (
	"bufio"
	"context"
	"time"

	"golang.org/x/term"
)

// typed returns the lines typed at the terminal, and is closed at its end. There
// is one reader for all prompts, since a read cannot be called off.
func (a *app) typed() <-chan string {
	if a.answers == nil {
		answers := make(chan string)
		a.answers = answers
		go func() {
			defer close(answers)
			for lines := bufio.NewScanner(a.stdin); lines.Scan(); {
				answers <- lines.Text()
			}
		}()
	}
	return a.answers
}

// discardTyped drops what was typed since the last prompt: it was no answer to this plan.
func (a *app) discardTyped() {
	for open := a.answers != nil; open; {
		select {
		case _, open = <-a.answers:
		case <-time.After(20 * time.Millisecond):
			return
		}
	}
}

// readSecret reads a line unechoed, and turns the echo on again at Ctrl-C.
func (a *app) readSecret(ctx context.Context) ([]byte, error) {
	fd := int(a.stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return nil, err
	}
	var secret []byte
	read := make(chan error, 1)
	go func() {
		var err error
		secret, err = term.ReadPassword(fd)
		read <- err
	}()
	select {
	case err := <-read:
		return secret, err
	case <-ctx.Done():
		_ = term.Restore(fd, state) // the interruption is the news
		return nil, ctx.Err()
	}
}
