package supervise

import "strings"

// EnvByName indexes an environment that is given as NAME=value entries.
func EnvByName(entries []string) map[string]string {
	env := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// EnvEntries is the reverse of EnvByName.
func EnvEntries(env map[string]string) (entries []string) {
	for name, value := range env {
		entries = append(entries, name+"="+value)
	}
	return entries
}
