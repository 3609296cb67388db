package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sundown/sundown/spec"
)

// checkedFlag is a text flag that is checked as it is set.
type checkedFlag struct {
	value *string
	check func(string) (string, error)
}

func (f checkedFlag) String() string { return *f.value }
func (f checkedFlag) Type() string   { return "string" }

func (f checkedFlag) Set(text string) (err error) {
	*f.value, err = f.check(text)
	return err
}

// A plan that v0.1.0 made has a digest of 16 digits.
var digest = regexp.MustCompile(`^([0-9a-f]{16}){1,2}$`)

// addPlanFlag refuses an empty value, which in a script means that the plan failed.
func addPlanFlag(cmd *cobra.Command, value *string) {
	cmd.Flags().Var(checkedFlag{value, func(text string) (string, error) {
		if text = strings.ToLower(strings.TrimSpace(text)); !digest.MatchString(text) {
			return "", errors.New("copy the whole digest from the end of the plan")
		}
		return text, nil
	}}, "plan", "approve the plan with this `DIGEST` without asking, and refuse any other")
}

func addReasonFlag(cmd *cobra.Command, value *string) {
	cmd.Flags().Var(checkedFlag{value, func(text string) (string, error) {
		if len(text) > spec.MaxReason {
			return "", fmt.Errorf("it is longer than %d bytes, so give a link instead", spec.MaxReason)
		}
		return text, nil
	}}, "reason", "put this `TEXT`, such as a ticket, on the run's record")
}

func (a *app) addMarkdownFlag(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolVar(&a.markdown, "markdown", false, usage)
}

// whoAmI names the person at this command for a run's record. On a CI runner, the account says nothing of that.
func whoAmI() string {
	if name := cmp.Or(os.Getenv("GITHUB_TRIGGERING_ACTOR"), os.Getenv("GITHUB_ACTOR")); name != "" {
		return name + " on GitHub Actions"
	}
	if name := os.Getenv("GITLAB_USER_LOGIN"); name != "" {
		return name + " on GitLab CI"
	}
	account := fmt.Sprint(os.Getuid())
	if u, err := user.Current(); err == nil {
		account = u.Username
	}
	host, _ := os.Hostname() // the name is only a hint
	return cmp.Or(os.Getenv("SUDO_USER"), account) + "@" + host
}
