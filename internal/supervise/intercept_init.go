package supervise

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// backendBlock matches the start of a backend or cloud block, in HCL or JSON.
var backendBlock = regexp.MustCompile(`\bbackend(?:"\s*:[\s\[{]*|\s+)"?(\w+)"?\s*[:{]|\bcloud(?:"\s*:)?\s*[\[{]`)

// passedOnEnv returns the environment for a call that an Interceptor passes on. Terraform's init creates the workspace in
// TF_WORKSPACE, which nobody can check before init. So it gets the default one, where opening that writes nothing.
func passedOnEnv(args, env []string) []string {
	named := func(entry string) bool { return strings.HasPrefix(entry, "TF_WORKSPACE=") }
	if len(args) == 0 || args[0] != "init" || !slices.ContainsFunc(env, named) || !defaultWorkspaceIsInert() {
		return env
	}
	return append(slices.DeleteFunc(env, named), "TF_WORKSPACE=default")
}

// defaultWorkspaceIsInert looks at the working folder's backend. Others write an empty default state, or have no such workspace.
func defaultWorkspaceIsInert() bool {
	for _, pattern := range []string{"*.tf", "*.tf.json", "*.tofu", "*.tofu.json"} {
		paths, _ := filepath.Glob(pattern) // the patterns are valid
		for _, path := range paths {
			text, _ := os.ReadFile(path) // init reports one that cannot be read
			for _, match := range backendBlock.FindAllSubmatch(text, -1) {
				if kind := string(match[1]); kind != "local" && kind != "s3" {
					return false
				}
			}
		}
	}
	return true
}
