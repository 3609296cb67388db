package manual_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/manual"
)

const root = "../../.."

func TestEveryLinkResolvesAndEveryPageAndPictureIsLinked(t *testing.T) {
	linked := map[string]bool{}
	for _, page := range manual.Pages(t, root) {
		for _, link := range page.Links {
			target, err := url.Parse(link)
			require.NoError(t, err, page.Path)
			if target.IsAbs() {
				continue
			}
			path := page.Path
			if target.Path != "" {
				path = filepath.Join(filepath.Dir(page.Path), target.Path)
				linked[path] = true
			}
			_, err = os.Stat(path)
			if assert.NoError(t, err, page.Path) && target.Fragment != "" {
				assert.Contains(t, manual.Read(t, path).Anchors, target.Fragment, "%s links to %s", page.Path, link)
			}
		}
	}
	for _, pattern := range []string{"docs/*.md", "docs/img/*"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			assert.True(t, linked[path], "no page links to %s", path)
		}
	}
}

func TestEverySampleSpecLoads(t *testing.T) {
	samples := 0
	for _, page := range manual.Pages(t, root) {
		for _, block := range page.Blocks {
			if block.Language == "yaml" {
				samples++
				_, err := spec.Parse([]byte(whole(block.Text)), "sample", t.TempDir())
				assert.NoError(t, err, "%s, under %s", page.Path, block.Heading)
			}
		}
	}
	assert.NotZero(t, samples)
}

// whole completes an excerpt, which is a sample with no name.
func whole(sample string) string {
	has := func(key string) bool { return strings.Contains("\n"+sample, "\n"+key+":") }
	if has("name") {
		return sample
	}
	if !has("rancher") {
		sample += "rancher: {url: 'https://rancher.example.com'}\n"
	}
	if !has("terraform") {
		sample += "terraform: {dir: infra}\n"
	}
	return sample + "name: sample\n"
}
