package chaos_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/operator"
)

// finish does what an operator would: it gives the same command until that succeeds, and after
// each stop checks what it was told and does what is needed.
func (r *run) finish(start snapshot) {
	for stops := 0; ; {
		result := r.give(r.scenario)
		if result.Code == 0 {
			assert.True(r.t, r.fault != serverStaysDown || strings.Contains(result.Stderr, "waiting for Temporal"), "the outage was not shown")
			break
		}
		if result.Code == exitKilled {
			continue
		}
		if r.reconciles(result) {
			continue
		}
		require.Less(r.t, stops, int(r.strikes.Load()), "the command stopped with exit code %d, and no fault accounts for it", result.Code)
		stops++
		r.account(result, start)
	}
	if r.lasting {
		operator.Eventually(r.t, "the end of the run", func() bool {
			time.Sleep(time.Second) // asking costs more than waiting
			status := r.venue.run("status", lab.ClusterName, "--json")
			return status.Code == 0 && status.Report().Status != spec.StatusRunning
		})
	}
}

// account fails unless the reason for the stop is true, and then removes that reason.
func (r *run) account(result operator.Result, start snapshot) {
	if r.fault == diskFills {
		result.Exits(exitUnexpected)
		require.Regexp(r.t, "the disk that holds .*"+regexp.QuoteMeta(r.shell.Home)+".* is full", result.Stderr)
		r.outcome.stops = append(r.outcome.stops, "a full disk")
		r.fault.lift(r)
		return
	}
	require.Contains(r.t, []int{exitRefused, exitBlocked}, result.Code, "exit code")
	problems := result.Report().Problems
	require.NotEmpty(r.t, problems)
	r.outcome.stops = append(r.outcome.stops, string(problems[0].Code))
	for _, p := range problems {
		require.True(r.t, r.fault.explains(r, p), "this is not what went wrong: %#v", p)
		assert.NotEmpty(r.t, p.Fix)
	}
	if r.fault.lift != nil {
		r.fault.lift(r)
	} else {
		require.Equal(r.t, exitRefused, result.Code, "a passing fault blocked the run")
		r.outage.set(anySystem, 0, 0)
	}
	if result.Code == exitRefused {
		r.awaitRecovery()
		assert.Equal(r.t, start, r.look(), "a refused run changed something")
	}
}

// awaitRecovery waits for what a restart of dockerd took down, since preflight does not.
func (r *run) awaitRecovery() {
	operator.Eventually(r.t, "Docker and Rancher's agent", func() bool {
		for h, socket := range r.sockets {
			if h.Run("echo "+socket+"*") != socket {
				return false
			}
		}
		return strings.Contains(fmt.Sprint(r.Hosts[0].Running()), "cattle-cluster-agent")
	})
}

// reconciles reports whether the stop was for an apply that was cut off, and does as its fix says.
func (r *run) reconciles(result operator.Result) bool {
	interrupts := r.fault != nil && (r.fault.victim != "" || r.fault == diskFills)
	if !interrupts || result.Code != exitBlocked || !slices.Equal(result.Problems(), []string{string(spec.CodeTerraformPartial)}) {
		return false
	}
	require.LessOrEqual(r.t, len(r.outcome.stops), int(r.strikes.Load()), "it stops again and again")
	r.outcome.stops = append(r.outcome.stops, string(spec.CodeTerraformPartial))
	p := result.Report().Problems[0]
	named := regexp.MustCompile(`terraform_data\.\w+(\["\w+"\])?`).FindAllString(p.Message, -1)
	require.NotEmpty(r.t, named)
	for _, address := range named {
		if standing := r.state()[address]; standing == tainted {
			r.terraform("untaint", address)
		} else {
			require.Empty(r.t, standing, "%s is sound", address)
		}
	}
	for address, standing := range r.state() {
		require.NotEqual(r.t, tainted, standing, "%s is half made, and was not named", address)
	}
	return true
}
