package activities

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/spec"
)

func TestATemplateHoldsNothingOfOneCluster(t *testing.T) {
	const template = "name: template\nrancher:\n  url: https://rancher.example.com\n"
	a := &Activities{SpecDir: t.TempDir()}
	resolve := func(text string, request spec.Request) (spec.Spec, error) {
		require.NoError(t, os.WriteFile(filepath.Join(a.SpecDir, "_template.yaml"), []byte(text), 0o600))
		return a.resolve(request)
	}
	request := spec.Request{Cluster: "ci", Template: "_template"}
	s, err := resolve(template, request)
	require.NoError(t, err)
	assert.Equal(t, []string{"ci", "ci"}, []string{s.Name, s.Rancher.Cluster})

	for key, line := range map[string]string{
		"nodes": "nodes: [{address: 192.0.2.1}]", "nodesFrom": "nodesFrom: cluster.yml", "terraform": "terraform: {dir: .}",
		"kubernetes": "kubernetes: {kubeconfig: config}", "rancher.cluster": "  cluster: prod", "expires": "expires: 2027-01-15",
	} {
		_, err := resolve(template+line, request)
		assert.ErrorContains(t, err, "may not hold "+key)
	}
	for cause, request := range map[string]spec.Request{
		"not a valid name":           {Cluster: "_template"},
		"not the name of a template": {Cluster: "ci", Template: "../_template"},
		"its own folder":             {Cluster: "template", File: filepath.Join(a.SpecDir, "_template.yaml")},
	} {
		_, err := resolve(template, request)
		assert.ErrorContains(t, err, cause)
	}
}

func TestATemplateDoesNotLiftTheProtectionOfAClustersOwnSpec(t *testing.T) {
	const server = "\nrancher: {url: https://rancher.example.com}\n"
	a := &Activities{SpecDir: t.TempDir()}
	for file, text := range map[string]string{"_template.yaml": "name: template", "prod.yaml": "name: prod\nprotect: true"} {
		require.NoError(t, os.WriteFile(filepath.Join(a.SpecDir, file), []byte(text+server), 0o600))
	}
	for name, protected := range map[string]bool{"prod": true, "ci": false} {
		s, err := a.resolve(spec.Request{Cluster: name, Template: "_template"})
		require.NoError(t, err)
		assert.Equal(t, protected, s.Protect, name)
	}
}
