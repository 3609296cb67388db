// Package portable_test finds code that would not compile for the platforms that CI does not build.
package portable_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Compiling for another platform takes ten minutes, nearly all of it for dependencies. Checking
// our own code needs only their declarations.
func TestBothProgramsTypeCheckOnOtherPlatforms(t *testing.T) {
	c := checker{t: t, positions: token.NewFileSet(), files: map[string]*ast.File{}}
	for _, platform := range []string{"darwin/arm64", "linux/arm64"} {
		checked := map[string]*types.Package{"unsafe": types.Unsafe}
		for _, p := range list(t, platform) {
			if p.ImportPath != "unsafe" {
				checked[p.ImportPath] = c.check(platform, p, checked)
			}
		}
		require.Contains(t, checked, "github.com/sundown/sundown/starter")
	}
}

// listed is a package, as go list prints it.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }
}

// list returns the programs' packages, each after those that it imports.
func list(t *testing.T, platform string) (packages []listed) {
	system, arch, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", "./starter", "./worker")
	cmd.Dir, cmd.Env, cmd.Stderr = "../../..", append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), os.Stderr
	out, err := cmd.Output()
	require.NoError(t, err, platform)
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		require.NoError(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}

type checker struct {
	t         *testing.T
	positions *token.FileSet
	files     map[string]*ast.File // most are the same on both platforms
}

func (c checker) check(platform string, p listed, checked map[string]*types.Package) *types.Package {
	var files []*ast.File
	for _, name := range p.GoFiles {
		files = append(files, c.parse(filepath.Join(p.Dir, name), p.Module.Main))
	}
	config := types.Config{IgnoreFuncBodies: !p.Module.Main, Importer: importer{p.ImportMap, checked}}
	result, err := config.Check(p.ImportPath, c.positions, files, nil)
	require.NoError(c.t, err, platform)
	return result
}

func (c checker) parse(path string, ours bool) *ast.File {
	if c.files[path] == nil {
		file, err := parser.ParseFile(c.positions, path, nil, parser.SkipObjectResolution)
		require.NoError(c.t, err)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil && !ours {
				function.Body.List = nil // never checked, and most of the memory
			}
		}
		c.files[path] = file
	}
	return c.files[path]
}

type importer struct {
	vendored map[string]string
	checked  map[string]*types.Package
}

func (i importer) Import(path string) (*types.Package, error) {
	return i.checked[cmp.Or(i.vendored[path], path)], nil
}
