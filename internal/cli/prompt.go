package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/ui"
)

// phrase is the text that a person types to approve, with what that text is.
type phrase struct{ text, meaning string }

func noTerminal(fix string) error {
	return fault.BadInput("there is no terminal on which to ask for approval", fix)
}

// confirm asks until the phrase is typed, or the person declines with "no", an empty line or the end of input.
// While it waits it calls check, whose error withdraws the question.
func (a *app) confirm(ctx context.Context, warning string, want phrase, check func() error) (bool, error) {
	a.discardTyped()
	fmt.Fprintf(a.stderr, "%s To go ahead, type %s, %s: ", warning, want.meaning, want.text)
	defer a.say("")
	for {
		select {
		case typed := <-a.typed():
			answer := strings.TrimSpace(typed)
			if answer == want.text || slices.Contains([]string{"", "n", "no"}, strings.ToLower(answer)) {
				return answer == want.text, nil
			}
			fmt.Fprintf(a.stderr, "%q is not %s. Type %s to go ahead, or no to decline: ", answer, want.meaning, want.text)
		case <-time.After(500 * time.Millisecond):
			if err := check(); err != nil {
				return false, err
			}
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// typed returns the lines typed at the terminal, and is closed at its end. There
// is one reader for all prompts, since a read cannot be cancelled.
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
		_ = term.Restore(fd, state) // the interruption is the error to report
		return nil, ctx.Err()
	}
}

func (a *app) askPassphrase(ctx context.Context, keyFile string) ([]byte, error) {
	fmt.Fprintf(a.stderr, "Passphrase for %s: ", ui.Text(keyFile))
	defer a.say("")
	return a.readSecret(ctx)
}
