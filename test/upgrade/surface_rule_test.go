package upgrade_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/sundown/sundown/test/lab/manual"
)

// neededByStoredRuns matches the names that a history refers to. No upgrade step could rewrite a history.
var neededByStoredRuns = regexp.MustCompile(`^(activity |workflow |update |task queue |id |input:|result:|checkpoint\.|heartbeat\.)`)

const (
	goneButStored   = "gone, although stored runs need it: "
	goneWithoutStep = "gone, and CHANGELOG.md has no upgrade step for it: "
	stillThere      = "still there, although CHANGELOG.md lists it as removed: "
)

// brokenPromises compares the lines that a release promised with today's.
func brokenPromises(release string, promised, today []string, changelog manual.Page) (broken []string) {
	withStep, unreleased := map[string]bool{}, map[string]bool{}
	for _, row := range changelog.Removals {
		pending := row.Release == "Unreleased"
		removed, err := version.ParseGeneric(row.Release) // it allows a date after the version
		later := pending || err == nil && version.MustParse(release).LessThan(removed)
		for _, name := range row.Names {
			unreleased[name] = unreleased[name] || pending
			if later && strings.ContainsFunc(row.Step, unicode.IsLetter) {
				withStep[name] = true
			}
		}
	}
	for _, line := range promised {
		switch gone := !slices.Contains(today, line); {
		case gone && neededByStoredRuns.MatchString(line):
			broken = append(broken, goneButStored+line)
		case gone && !withStep[line]:
			broken = append(broken, goneWithoutStep+line)
		case !gone && unreleased[line]:
			broken = append(broken, stillThere+line)
		}
	}
	return broken
}

func removedIn(release, row string) string {
	return "## " + release + "\n\n### Removed\n\n| Removed name | Upgrade step |\n|---|---|\n" + row + "\n"
}

func readChangelog(t *testing.T, text string) manual.Page {
	path := filepath.Join(t.TempDir(), "CHANGELOG.md")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return manual.Read(t, path)
}

func TestOnlyTheVeryNameBesideAnUpgradeStepLetsItGo(t *testing.T) {
	const flag = "sundown plan --live"
	const row = "| `" + flag + "` | Pass `--running`. |"
	for name, c := range map[string]struct {
		changelog string
		allowed   bool
	}{
		"not released yet":           {removedIn("Unreleased", row), true},
		"in a later release":         {removedIn("v0.10.0 (2027-01-15)", row), true},
		"among other names":          {removedIn("Unreleased", "| `sundown apply --live`, `"+flag+"` | Leave it out. |"), true},
		"with CRLF":                  {strings.ReplaceAll(removedIn("Unreleased", row), "\n", "\r\n"), true},
		"not mentioned":              {"## Unreleased\n", false},
		"only in a sentence":         {"## Unreleased\n\n`" + flag + "` is gone.\n", false},
		"in another table":           {strings.Replace(removedIn("Unreleased", row), "Removed name", "Change", 1), false},
		"with no step":               {removedIn("Unreleased", "| `"+flag+"` | |"), false},
		"with a dash for a step":     {removedIn("Unreleased", "| `"+flag+"` | - |"), false},
		"only in another's step":     {removedIn("Unreleased", "| `sundown env` | Run `"+flag+"`. |"), false},
		"only its command":           {removedIn("Unreleased", "| `sundown plan` | Do without. |"), false},
		"a longer name":              {removedIn("Unreleased", "| `"+flag+"ly` | Do without. |"), false},
		"before it was promised":     {removedIn("v0.1.0", row), false},
		"in the release that has it": {removedIn("v0.2.0", row), false},
	} {
		t.Run(name, func(t *testing.T) {
			broken := brokenPromises("v0.2.0", []string{"sundown", flag}, []string{"sundown"}, readChangelog(t, c.changelog))
			if c.allowed {
				assert.Empty(t, broken)
			} else {
				assert.Equal(t, []string{goneWithoutStep + flag}, broken)
			}
		})
	}
}

func TestNoUpgradeStepLetsGoOfWhatStoredRunsNeed(t *testing.T) {
	for line, stored := range map[string]bool{
		"activity PurgeHost": true, "workflow Teardown": true, "update retry": true, "task queue sundown": true, "id sundown/NAME": true,
		"input:DeleteNode.rancher.tokenEnv string": true, "result:ApplyChanges.applied int": true, "checkpoint.plan.cluster.id string": true,
		"query status": false, "declined: 5": false, "schedule.name string": false, "field Hook.On spec.Place": false,
	} {
		changelog := readChangelog(t, removedIn("Unreleased", "| `"+line+"` | Use the new name. |"))
		var want []string
		if stored {
			want = []string{goneButStored + line}
		}
		assert.Equal(t, want, brokenPromises("v0.1.0", []string{line}, nil, changelog))
	}
}

func TestARemovedNameLeavesNoAlias(t *testing.T) {
	names, row := []string{"sundown env"}, "| `sundown env` | Run `sundown serve`. |"
	changelog := readChangelog(t, removedIn("Unreleased", row))
	assert.Equal(t, []string{stillThere + "sundown env"}, brokenPromises("v0.1.0", names, names, changelog))
	assert.Equal(t, []string{"sundown serve"}, changelog.Spans, "the manual's tests must not try the removed command")
	assert.Empty(t, brokenPromises("v0.1.0", names, names, readChangelog(t, removedIn("v0.2.0", row))), "a later release may bring a name back")
}
