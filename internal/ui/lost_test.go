package ui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
)

func TestTheLossesOfAThousandNodesFitOnAPage(t *testing.T) {
	r := spec.Report{Name: "staging", Status: spec.StatusDone}
	for i := range 999 {
		name := fmt.Sprint("pool-", i)
		r.Nodes = append(r.Nodes, spec.NodeReport{Name: name, Address: name, Lost: []spec.Item{{Kind: spec.ItemHost, Name: name}}, LostTotal: 1})
	}
	r.Nodes = append(r.Nodes, spec.NodeReport{Name: "db", Address: "db", Lost: []spec.Item{{Kind: spec.ItemVolume, Name: "orders\x1b[2J", Bytes: 1 << 30}}, LostTotal: 1})
	var plan, outcome strings.Builder
	Plan(&plan, r)
	Outcome(&outcome, r)
	for _, shown := range []string{plan.String(), outcome.String()} {
		assert.Contains(t, shown, "1000 items on 1000 nodes")
		assert.Regexp(t, `lost +volume orders.* \(1.0 GiB\)`, shown)
		assert.NotContains(t, shown, "\x1b")
		assert.Less(t, strings.Count(shown, "\n"), 60)
	}
}
