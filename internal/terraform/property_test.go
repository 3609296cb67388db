package terraform

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/sundown/sundown/internal/address"
	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tools"
)

type generated struct {
	config        string
	targets, keep []string
	// precious is the block that is named for data.
	precious string
}

// configurations are five blocks, single, counted or keyed, each using earlier ones by instance or as a whole.
var configurations = rapid.Custom(func(t *rapid.T) generated {
	repeat := []string{"count = 2", `for_each = toset(["0", "1"])`, ""}
	own := []string{"count.index", "each.key", "0"}
	var g generated
	var forms []int
	names := []string{"r0", "r1", "r2", "r3", "r4"}
	precious := rapid.IntRange(1, 4).Draw(t, "precious")
	names[precious] += "Volume"
	g.precious = "terraform_data." + names[precious]
	for n := range 5 {
		form := rapid.IntRange(0, 2).Draw(t, "form")
		var inputs []string
		if rapid.Bool().Draw(t, "machine") {
			inputs = append(inputs, fmt.Sprintf(`address = "192.0.2.1%d${%s}"`, n, own[form]))
		}
		for earlier, its := range forms {
			block := "terraform_data." + names[earlier]
			switch use := rapid.IntRange(0, 3).Draw(t, "use"); {
			case use == 3:
			case its == 2:
				inputs = append(inputs, fmt.Sprintf("r%d = %s.id", earlier, block))
			case use == 2:
				inputs = append(inputs, fmt.Sprintf("r%d = [for r in %s : r.id]", earlier, block))
			default:
				inputs = append(inputs, fmt.Sprintf("r%d = %s[%s].id", earlier, block, own[form]))
			}
		}
		g.config += fmt.Sprintf("resource \"terraform_data\" %q {\n %s\n input = { %s }\n LOGGED\n}\n", names[n], repeat[form], strings.Join(inputs, ", "))
		forms = append(forms, form)
	}
	picks := rapid.Permutation([]int{0, 1, 2, 3, 4}).Draw(t, "picks")
	spell := func(n int) string {
		return fmt.Sprint("terraform_data.", names[n], rapid.SampledFrom([]string{[]string{"[1]", `["1"]`, ""}[forms[n]], ""}).Draw(t, "key"))
	}
	g.targets, g.keep = []string{spell(picks[0])}, []string{spell(picks[1])}
	return g
})

func TestWhatIsDestroyedIsJustWhatThePlanShowed(t *testing.T) {
	t.Parallel()
	for seed := range 6 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			g := configurations.Example(seed)
			t.Logf("%+v", g)
			f := applied(t, []tools.Tool{tools.Terraform, tools.OpenTofu}[seed%2], g.config)
			before := f.ids()
			f.cfg.Targets, f.cfg.Keep = g.targets, g.keep

			found, err := Inspect(t.Context(), f.cfg)
			if err != nil { // take one of the two ways on
				f.cfg.Keep = slices.Concat(g.keep, strings.Split(afterColon(problemIn(t, err, spec.CodeTerraformOverreach).Message), ", "))
				found = f.inspect(g.targets...)
			}
			f.destroy(found)

			t.Logf("destroyed %v, kept %v", changed(found.Changes), found.Kept)
			f.lost(before, changed(found.Changes)...)
			for _, a := range found.Kept {
				assert.NotContains(t, changed(found.Changes), a)
			}
			for a := range before {
				if address.Covered(slices.Concat(g.targets, f.cfg.Keep, []string{g.precious}), a) {
					assert.Equal(t, address.Covered(g.targets, a), slices.Contains(changed(found.Changes), a), a)
				}
			}
		})
	}
}

func afterColon(text string) string {
	_, after, _ := strings.Cut(text, ": ")
	return after
}
