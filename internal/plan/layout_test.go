package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/spec"
)

func TestAnApprovalCoversTheScopeAndTheFolders(t *testing.T) {
	scoped := func(scope spec.Scope, settings ...facts.Setting) Plan {
		s := spec.Spec{Name: "staging", Nodes: []spec.Node{{Address: "192.0.2.11"}}, Purge: spec.Purge{Scope: scope}}
		p := Plan{Spec: s, Nodes: Listed(s)}
		p.Nodes[0].Scan.Facts.Layout.Settings = settings
		return p
	}
	containers, host := scoped(""), scoped(spec.ScopeHost)
	assert.Empty(t, containers.Unapproved(host))
	assert.NotEmpty(t, host.Unapproved(containers))
	assert.NotEmpty(t, scoped(spec.ScopeHost, facts.Setting{Value: "/data/k3s"}).Unapproved(host))

	_, err := host.Amend(containers.Spec, Skips{}, nothingFinished)
	require.NoError(t, err)
	_, err = containers.Amend(host.Spec, Skips{}, nothingFinished)
	require.ErrorContains(t, err, "scope")
}
