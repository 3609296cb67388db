package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i, i+1)
	}
	return b.String()
}

func withNodes(n int) string {
	return "name: a\nnodes:\n" + numbered(n, "  - address: host-%d\n    name: node-%d\n    ssh: {user: rke, port: 22}\n    resources: ['vm.node[%[1]d]']\n")
}

var excesses = []struct{ name, text, want string }{
	{"size", base + strings.Repeat("#", 1<<20), "limit of 1 MiB"},
	{"brackets", "name: " + strings.Repeat("[", 100_000), "levels deep"},
	{"dashes", strings.Repeat("- ", 100_000), "levels deep"},
	{"keys", numbered(50_000, "k%d: %d\n"), "more than 100 keys"},
	{"long key", strings.Repeat("k", 500_000) + ": [" + strings.Repeat("a,", 50_000) + "]", "key is longer"},
	{"values", "nodes: [" + strings.Repeat("a,", 500_000) + "]", "keys, values and punctuation"},
	{"merges", base + "a0: &a0 {user: a}\n" + numbered(40, "a%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d]}\n") + "ssh: *a40", "aliases expand"},
	{"long alias", "name: &a " + strings.Repeat("a", 100_000) + "\nnodes:\n" + strings.Repeat("- address: *a\n", 1000), "aliases expand"},
	{"nodes", withNodes(1001), "lists 1001 hosts, and the limit is 1000"},
}

func TestASpecPastALimitIsRefused(t *testing.T) {
	for _, e := range excesses {
		t.Run(e.name, func(t *testing.T) {
			_, err := parse(e.text)
			assert.ErrorContains(t, err, e.want)
		})
	}
}

func TestASpecAtTheLimitOfNodesIsRead(t *testing.T) {
	assert.Len(t, mustParse(t, withNodes(1000)).Nodes, 1000)
}

func TestManyMistakesAreCountedInsteadOfPrinted(t *testing.T) {
	_, err := parse("name: a\nnodes:\n" + strings.Repeat("- host\n", 60))
	require.Error(t, err)
	assert.True(t, strings.HasSuffix(err.Error(), "\nand 10 more mistakes"))
}

// BenchmarkParse sets each refusal beside the largest spec that is accepted.
func BenchmarkParse(b *testing.B) {
	run := func(name, text string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = parse(text)
			}
		})
	}
	run("1000 nodes", withNodes(1000))
	for _, e := range excesses {
		run("refuse "+e.name, e.text)
	}
}
