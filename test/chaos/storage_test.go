package chaos_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab/tools"
)

// driverNamespace is one in which every pod is taken for a storage driver's.
const driverNamespace = "openebs"

const storageTF = `
terraform {
  required_providers {
    kubernetes = { source = "example.com/lab/kubernetes" }
  }
}
provider "kubernetes" { config_path = %q }
resource "kubernetes_config_map_v1" "settings" {
  for_each = toset([%q, %q])
  metadata {
    name      = "settings"
    namespace = each.key
  }
}
`

// storage has one resource that goes before the drain, and one that a storage driver needs until the volume is deleted.
var storage = &scenario{name: "storage", command: teardown.command, base: bareMetal, prepare: func(r *run) {
	api := r.Kubernetes.Client.CoreV1()
	r.Kubernetes.Pod(driverNamespace, "driver", r.Hosts[0])
	r.t.Cleanup(func() {
		ctx := context.Background()
		assert.NoError(r.t, api.Pods(driverNamespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
		for _, namespace := range []string{shop, driverNamespace} {
			assert.Error(r.t, api.ConfigMaps(namespace).Delete(ctx, "settings", metav1.DeleteOptions{}), "the run left the settings in "+namespace)
		}
	})

	plugins := filepath.Join(r.shell.Home, "plugins")
	plugin := filepath.Join(plugins, "example.com/lab/kubernetes/1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	require.NoError(r.t, os.MkdirAll(plugin, 0o700))
	require.NoError(r.t, os.WriteFile(filepath.Join(plugin, "terraform-provider-kubernetes"), fmt.Appendf(nil, "#!/bin/sh\nexec %q\n", tools.Need(r.t, tools.KubeProvider)), 0o700))
	r.shell.Write("infra/storage.tf", fmt.Sprintf(storageTF, r.Kubernetes.Kubeconfig, shop, driverNamespace))
	r.terraform("init", "-plugin-dir="+plugins)
	r.terraform("apply", "-auto-approve")
	r.spec.Terraform.Targets = append(r.spec.Terraform.Targets, "kubernetes_config_map_v1.settings")
}}
