package workflows

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestAnOriginIsConfirmedOnlyByTheClustersCA(t *testing.T) {
	dryRun := spec.Request{DryRun: true}
	assert.True(t, newWorld(t, 1).run(Teardown, dryRun).Nodes[0].Origin.Confirmed)

	w := newWorld(t, 1)
	w.answers["InspectHost"] = func(context.Context, asked) (any, error) {
		return finding(facts.Host{Layout: facts.Layout{Distributions: []string{"RKE1"}}}), nil
	}
	assert.False(t, w.run(Teardown, dryRun).Nodes[0].Origin.Confirmed)
}
