package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// wildcard matches anyText, and those of fileset.
	wildcard = regexp.MustCompile(`\x00+|\*\*/?|[*?]|\{[^}]*\}|\[[^\]]*\]`)
	// terraformOutput matches the names of what Terraform writes.
	terraformOutput = regexp.MustCompile(`\.tfstate|tfplan|\.plan$|^crash\.log$|^\.terraform|^\.git$`)
	onlyDots        = regexp.MustCompile(`^[./\x00]*$`)
)

// isVague reports whether a pattern says nothing of a file but that it is in some module's folder, or above.
func (c *Config) isVague(pattern string) bool {
	before, after, unknown := strings.Cut(pattern, unknownPart)
	return unknown && onlyDots.MatchString(after) && (onlyDots.MatchString(before) || IsRoot(Resolve(c.root, before)))
}

// glob returns the files that a pattern could mean, but for those that Terraform writes.
func (c *Config) glob(pattern string) (found []string) {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		home, _ := os.UserHomeDir() // without one, Terraform fails too
		pattern = filepath.Join(home, rest)
	}
	take := func(file string) {
		info, err := os.Stat(file)
		relative, _ := filepath.Rel(c.root, file) // both are absolute
		own := slices.ContainsFunc(strings.Split(relative, "/"), terraformOutput.MatchString) ||
			strings.HasPrefix(file, c.dataDir+"/") || file == Resolve(c.root, os.Getenv("TF_LOG_PATH"))
		if err == nil && info.Mode().IsRegular() && !own {
			found = append(found, file)
		}
	}
	at := wildcard.FindStringIndex(pattern)
	if at == nil {
		take(Resolve(c.root, pattern))
		return found
	}
	fixed := pattern[:strings.LastIndex(pattern[:at[0]], "/")+1]
	dir, rest := Resolve(c.root, fixed), filepath.Clean(pattern[len(fixed):])
	// An unknown part may hold slashes, but that is no reason to search the whole machine.
	deep := strings.Contains(rest, "**") || strings.Contains(rest, unknownPart) && !filepath.IsAbs(fixed)
	fits := globRegexp(rest)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".": // what cannot be listed, Terraform cannot list
		case entry.IsDir() && (terraformOutput.MatchString(entry.Name()) || !deep && strings.Count(path, "/") >= strings.Count(rest, "/")):
			return fs.SkipDir
		case fits.MatchString("./"+path) && !configName.MatchString(entry.Name()) && !varFile.MatchString(path):
			take(filepath.Join(dir, path)) // code and variables count by their meaning
		}
		return nil
	})
	return found
}

// globRegexp matches a path that begins with "./". It may match more than the pattern does.
func globRegexp(pattern string) *regexp.Regexp {
	pattern = strings.ToValidUTF8(pattern, "?")
	wildcards, text := wildcard.FindAllString(pattern, -1), ""
	for i, between := range wildcard.Split(pattern, -1) {
		switch text += regexp.QuoteMeta(between); {
		case i == len(wildcards):
		case strings.HasPrefix(wildcards[i], "**") || strings.ContainsAny(wildcards[i], unknownPart+"/"):
			text += ".*"
		case strings.HasPrefix(wildcards[i], "{") && !strings.ContainsAny(wildcards[i], "*?["):
			text += "(" + strings.ReplaceAll(regexp.QuoteMeta(strings.Trim(wildcards[i], "{}")), ",", "|") + ")"
		default:
			text += "[^/]*"
		}
	}
	return regexp.MustCompile(`^(\./)?` + text + `$`)
}
