// Package upgrade_test holds today's Sundown to what every release promised and
// stored. docs/upgrades.md says what to do when one of its tests fails.
package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab/fakerke"
	"github.com/sundown/sundown/test/lab/operator"
)

func TestMain(m *testing.M) {
	fakerke.Main()
	flag.Parse()
	if *recording != "" {
		recordMain()
	}
	operator.Main(m)
}

// release is the folder of what one release recorded.
type release string

const releasesDir = "testdata/releases"

// eachRelease runs a test on every release, side by side.
func eachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	for _, r := range releases(t) {
		t.Run(r.name(), func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func releases(t *testing.T) []release {
	var all []release
	for _, name := range release(releasesDir).list(t, "v*") {
		all = append(all, release(filepath.Join(releasesDir, name)))
	}
	return all
}

func (r release) name() string { return filepath.Base(string(r)) }

func (r release) path(file string) string { return filepath.Join(string(r), file) }

// list returns the files that match. There must be some, or a test of each would pass unseen.
func (r release) list(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := fs.Glob(os.DirFS(string(r)), pattern)
	require.NoError(t, err)
	require.NotEmpty(t, files, "%s has no %s", r, pattern)
	return files
}

// read returns a file's content, unpacked if its name ends in .gz.
func (r release) read(t *testing.T, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(r.path(file))
	require.NoError(t, err)
	if strings.HasSuffix(file, ".gz") {
		return gunzip(t, data)
	}
	return data
}

// write is the reverse of read.
func (r release) write(t *testing.T, file string, data []byte) {
	t.Helper()
	if strings.HasSuffix(file, ".gz") {
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		_, err := zipper.Write(data)
		require.NoError(t, errors.Join(err, zipper.Close()))
		data = packed.Bytes()
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(r.path(file)), 0o755))
	require.NoError(t, os.WriteFile(r.path(file), data, 0o644))
}

func gunzip(t *testing.T, packed []byte) []byte {
	t.Helper()
	unzipper, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	data, err := io.ReadAll(unzipper)
	require.NoError(t, err)
	return data
}
