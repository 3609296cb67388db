package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sundown/sundown/internal/fault"
	"github.com/sundown/sundown/internal/plan"
	"github.com/sundown/sundown/spec"
)

// The workflows that are not named after a goal.
const (
	workflowPreflight = "Preflight"
	workflowSweep     = "Sweep"
)

// job is a run that a command wants.
type job struct {
	workflow string
	name     string
	request  spec.Request
	// spec is zero when only the worker has it, and file is empty when it came from flags.
	spec spec.Spec
	file string
	// acceptNewKeys is the flag that overrides the file.
	acceptNewKeys bool
	// phrase is what a person types to approve, and phraseIs says what that is.
	phrase, phraseIs string
}

// load reads the spec and checks the flags. It contacts nothing.
func (o *runOptions) load() (job, error) {
	if name := o.request.Cluster; name != "" {
		return namedJob(o.goal, name, o.request), spec.ValidateName(name)
	}
	s, err := loadSpec(o.file)
	if err != nil {
		return job{}, err
	}
	j, err := o.job(s)
	if err != nil {
		return j, err
	}
	j.file, err = filepath.Abs(o.file)
	j.request.File = j.file
	return j, err
}

func loadSpec(file string) (spec.Spec, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return spec.Spec{}, fault.BadInput("there is no spec at "+file, "write one with `sundown init --from SOURCE`, or name yours with -f FILE")
	}
	return spec.Load(file)
}

func (o *runOptions) job(s spec.Spec) (job, error) {
	_, err := plan.ParseSkips(o.goal, s, o.request.Skip, o.request.Dead)
	if err = cmp.Or(err, plan.CheckRequest(o.goal, s, o.request)); err != nil {
		return job{}, err
	}
	if o.acceptNewKeys {
		s.SSH.HostKeys = spec.HostKeysAcceptNew
	}
	j := namedJob(o.goal, s.Name, o.request)
	j.spec, j.acceptNewKeys = s, o.acceptNewKeys
	j.request.Spec, err = json.Marshal(s)
	return j, err
}

func namedJob(goal plan.Goal, name string, request spec.Request) job {
	return job{workflow: string(goal), name: name, request: request, phrase: name, phraseIs: "the cluster's name"}
}

// checkSpec checks a spec that was made of flags like any other, and starts its paths at the working folder.
func checkSpec(s spec.Spec) (spec.Spec, error) {
	data, err := json.Marshal(s)
	dir, dirErr := os.Getwd()
	if err = errors.Join(err, dirErr); err != nil {
		return s, err
	}
	return spec.Parse(data, "", dir)
}
