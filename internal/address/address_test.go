package address_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/address"
)

func TestParseGivesTerraformsSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"module.nodes":                    "module.nodes",
		"vm.node[ 02 ]\r\n":               "vm.node[2]",
		`module.a["x.y"].module.b[0].t.n`: `module.a["x.y"].module.b[0].t.n`,
		`data.t.n["q\"$${x}"]`:            `data.t.n["q\"$${x}"]`,
		"module.module.t.data":            "module.module.t.data",
	} {
		a, err := address.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, a.String())
	}
}

func TestParseRefusesWhatIsNoAddress(t *testing.T) {
	for _, text := range []string{
		"", "vm", "module", "data.t", "vm.node.id", "vm[0].node", "vm.node[a]", "vm.node[*]", "vm.node[1.5]",
		"vm.node[-1]", "vm.node[0][1]", "module[0].a", "module.a.vm", "-lock=false", "vm." + strings.Repeat("n", 5000),
	} {
		_, err := address.Parse(text)
		assert.ErrorContains(t, err, "Terraform address", text)
	}
}

func TestCoverageFollowsStepsAndNotText(t *testing.T) {
	for _, c := range []struct {
		pattern, addr string
		want          bool
	}{
		{"vm.node", "vm.node", true},
		{"vm.node", "vm.node[1]", true},
		{"vm.node", "vm.nodes", false},
		{"vm.node", "data.vm.node", false},
		{"vm.node", "module.a.vm.node", false},
		{"vm.node[1]", "vm.node", false},
		{"vm.node[1]", "vm.node[10]", false},
		{"vm.node[1]", `vm.node["1"]`, false},
		{"module.a", "module.a[0].module.b.vm.node", true},
		{"module.a", "module.ab.vm.node", false},
		{"module.a[0]", "module.a[1].vm.node", false},
		{"module.a.vm.node", "module.a[0].vm.node", false},
		{"module.a.module.b", "module.a", false},
		{"module.a.vm.node", "module.a", false},
		{"vm.", "vm.node", false},
	} {
		assert.Equal(t, c.want, address.Covered([]string{c.pattern}, c.addr), "%s covers %s", c.pattern, c.addr)
	}
}
