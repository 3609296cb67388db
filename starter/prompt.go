package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/internal/ui"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/workflows"
)

// seekApproval shows a waiting run's plan, and reports whether the run got an answer.
func (f *follower) seekApproval(ctx context.Context, s *session, report spec.Report) (bool, error) {
	f.progress.Pause()
	f.say("")
	ui.Plan(f.stderr, report)

	// A run takes its own --yes without waiting. If it waits all the same, its plan
	// has grown or another command has replaced it, and that needs a person.
	if f.unasked != "" && f.unasked == report.Plan {
		f.unasked = ""
		return true, f.approve(ctx, s, report)
	}
	if f.job.request.Yes || !ui.IsTerminal(f.stdin) {
		return false, nil
	}

	f.discardTyped()
	fmt.Fprintf(f.stderr, "This cannot be undone. To go ahead, type %s, %s: ", f.job.phraseIs, f.job.phrase)
	for {
		select {
		case answer := <-f.typed():
			f.say("")
			if strings.TrimSpace(answer) == f.job.phrase {
				return true, f.approve(ctx, s, report)
			}
			f.ending = true
			return true, s.client.CancelWorkflow(ctx, f.run.id, f.run.runID)
		case <-time.After(500 * time.Millisecond):
			// Someone else may approve or cancel meanwhile.
			if now, err := s.report(ctx, f.run); err != nil || now.Status != spec.StatusWaiting || now.Plan != report.Plan {
				f.say("")
				return true, err
			}
		case <-ctx.Done():
			f.say("")
			return false, ctx.Err()
		}
	}
}

// approve approves the very plan that was shown, less what its spec has withdrawn meanwhile.
func (f *follower) approve(ctx context.Context, s *session, shown spec.Report) error {
	approval := spec.Approval{Plan: shown.Plan}
	if f.job.file != "" {
		now, err := loadSpec(f.job.file)
		if err != nil {
			return err
		}
		if f.job.acceptNewKeys {
			now.SSH.HostKeys = spec.HostKeysAcceptNew
		}
		if approval.Spec, err = json.Marshal(now); err != nil {
			return err
		}
	}
	_, err := update(ctx, s, f.run, workflows.UpdateApprove, approval)
	if _, overtaken := asProblem(err); overtaken {
		// Someone else was quicker, or the plan has changed. The next look shows which.
		return nil
	}
	return err
}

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

// unlockKeys asks for passphrases before the run. The keys stay in this process.
func (a *app) unlockKeys(ctx context.Context, s spec.Spec) error {
	var hosts []plan.Access
	for _, n := range plan.Listed(withSourceNodes(ctx, s)) {
		hosts = append(hosts, n.Access)
	}
	if len(hosts) == 0 && (s.Rancher != nil || s.Kubernetes != nil || s.NodesFrom != "") {
		hosts = []plan.Access{{SSH: s.SSH}}
	}
	return a.ssh.Unlock(hosts, func(keyFile string) ([]byte, error) {
		fmt.Fprintf(a.stderr, "Passphrase for %s: ", ui.Text(keyFile))
		defer a.say("")
		return a.readSecret(ctx)
	})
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
