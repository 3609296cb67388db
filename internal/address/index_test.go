package address

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/lists"
)

func TestAnIndexAgreesWithCovered(t *testing.T) {
	var all []string
	for _, outer := range []string{"", "module.a.", "module.a[0].", `module.a["x"].`} {
		for _, inner := range []string{"", "module.b.", "module.b[1]."} {
			for _, last := range []string{"vm.n", "vm.n[0]", "vm.n[1]", "vm.nn", "data.vm.n", "module.a", "module.b", "module.b[1]", "vm"} {
				all = append(all, outer+inner+last)
			}
		}
	}
	x := NewIndex(all)
	for _, pattern := range all {
		patterns := []string{pattern, " vm.n[1]"}
		assert.Equal(t, lists.Filter(all, func(a string) bool { return Covered(patterns, a) }), x.Under(patterns...), pattern)
	}
}
