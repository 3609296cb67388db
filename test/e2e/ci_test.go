package e2e_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/sundown/sundown/test/lab/tools"
)

const gitHubRecipe, gitLabRecipe = "../../deploy/ci/github.yml", "../../deploy/ci/gitlab.yml"

// ciJob is what a job of either recipe does with its checkout.
type ciJob struct {
	// commands stop at the first failure, except those that always run.
	commands []ciCommand
	// home is SUNDOWN_HOME, and cached the folder that the next job gets, both within the checkout.
	home, cached string
}

type ciCommand struct {
	text   string
	always bool
}

func readRecipe[T any](t *testing.T, file string) (recipe T) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(text, &recipe))
	return recipe
}

func gitHubJob(t *testing.T, name string) (job ciJob) {
	recipe := readRecipe[struct {
		Env  map[string]string
		Jobs map[string]struct {
			Steps []struct {
				If, Run, Uses string
				With          struct{ Path string }
			}
		}
	}](t, gitHubRecipe)
	job.home = strings.TrimPrefix(recipe.Env["SUNDOWN_HOME"], "${{ github.workspace }}/")
	for _, step := range recipe.Jobs[name].Steps {
		always := step.If == "always()"
		job.commands = append(job.commands, ciCommand{step.Run, always})
		if always && strings.HasPrefix(step.Uses, "actions/cache/save@") {
			job.cached = step.With.Path
		}
	}
	return job
}

func gitLabJob(t *testing.T, name string) (job ciJob) {
	recipe := readRecipe[map[string]struct {
		Home   string `yaml:"SUNDOWN_HOME"`
		Script []string
		After  []string `yaml:"after_script"`
		Cache  struct {
			When  string
			Paths []string
		}
	}](t, gitLabRecipe)
	job.home = strings.TrimPrefix(recipe["variables"].Home, "$CI_PROJECT_DIR/")
	job.commands = []ciCommand{{strings.Join(recipe[name].Script, "\n"), false}, {strings.Join(recipe[name].After, "\n"), true}}
	if cache := recipe[name].Cache; cache.When == "always" {
		job.cached = cache.Paths[0]
	}
	return job
}

// runJob runs a job on a new runner, and returns its first exit code other than 0, and the file that it wrote.
func (r *repository) runJob(job ciJob, digest, artifact string) (code int, content string) {
	dir := r.t.TempDir()
	sh := r.checkout(dir, "SUNDOWN_HOME="+filepath.Join(dir, job.home), "PULL_REQUEST=7", "GITHUB_SHA=abc123", "CI_COMMIT_SHA=abc123")
	sh.Write("teardown.digest", digest)
	// A cache need not keep the files' modes.
	copyCache := func(from, to string) {
		if job.cached != "" {
			script(sh, fmt.Sprintf("if test -e %[1]s/%[3]s; then rm -rf %[2]s/%[3]s; cp -r --no-preserve=mode %[1]s/%[3]s %[2]s/; fi", from, to, job.cached)).Exits(0)
		}
	}
	copyCache(r.shared, dir)
	for _, command := range job.commands {
		if code == 0 || command.always {
			code = cmp.Or(code, script(sh, command.text).Code)
		}
	}
	copyCache(dir, r.shared)
	written, err := os.ReadFile(filepath.Join(dir, artifact))
	require.NoError(r.t, err)
	return code, string(written)
}

func TestTheCIRecipesPlanApplyKeepTheRecordAndResume(t *testing.T) {
	t.Parallel()
	for name, jobOf := range map[string]func(*testing.T, string) ciJob{"GitHub": gitHubJob, "GitLab": gitLabJob} {
		t.Run(name, func(t *testing.T) {
			r := newRepository(t, "")
			r.write("gh", "#!/bin/sh\ntest \"$*\" = 'pr comment 7 --body-file plan.md'\n")
			code, plan := r.runJob(jobOf(t, "plan"), "", "plan.md")
			assert.Equal(t, 1, code, "the pull request has no digest yet")
			assert.Contains(t, plan, "destroy terraform_data.vm[1]")
			digest := regexp.MustCompile(`--plan (\w+)`).FindStringSubmatch(plan)[1] + "\r\n"
			code, _ = r.runJob(jobOf(t, "plan"), digest, "plan.md")
			assert.Equal(t, 0, code)

			r.write("stuck", "")
			code, record := r.runJob(jobOf(t, "destroy"), digest, "record.md")
			assert.Equal(t, 4, code)
			assert.Contains(t, record, ": blocked")
			r.assertMachines(2)

			require.NoError(t, os.Remove(filepath.Join(r.shared, "stuck")))
			code, record = r.runJob(jobOf(t, "destroy"), digest, "record.md")
			assert.Equal(t, 0, code)
			assert.Regexp(t, `(?s): done.*started by.*reason: commit abc123.*resumed by`, record)
			r.assertMachines(0)
		})
	}
}

func TestActionlintAcceptsTheGitHubRecipe(t *testing.T) {
	out, err := exec.Command(tools.Need(t, tools.Actionlint), gitHubRecipe).CombinedOutput()
	assert.NoError(t, err, "%s", out)
}
