package chaos_test

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sundown/sundown/test/lab/moto"
	"github.com/sundown/sundown/test/lab/tools"
)

// driverNamespace is one in which every pod is taken for a storage driver's.
const driverNamespace = "openebs"

const storageTF = `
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
			err := api.ConfigMaps(namespace).Delete(ctx, "settings", metav1.DeleteOptions{})
			assert.True(r.t, apierrors.IsNotFound(err), "the run left the settings in %s: %v", namespace, err)
		}
	})

	r.shell.Write("infra/storage.tf", fmt.Sprintf(storageTF, shop, driverNamespace))
	r.applyInCluster(filepath.Join(r.shell.Home, "plugins"), "terraform {\n  required_providers {\n  }\n}\n")
	r.spec.Terraform.Targets = append(r.spec.Terraform.Targets, "kubernetes_config_map_v1.settings")
}}

// servicesTF has the AWS provider stand for that of a service in the cluster, such as Vault.
const servicesTF = `
resource "kubernetes_service_v1" "store" {
  metadata {
    name      = "store"
    namespace = %q
  }
  spec {
    port { port = 443 }
  }
}
resource "aws_eip" "in_store" {
  depends_on = [kubernetes_service_v1.store]
  provisioner "local-exec" {
    when    = destroy
    command = %q
  }
}
`

// services has a resource that must go while its service runs, and a NodePool for which the rest of the release waits.
var services = &scenario{name: "services", command: teardown.command, base: karpenter, prepare: func(r *run) {
	const region = "eu-west-1"
	r.addNodePool()
	aws := moto.Start(r.t)
	addresses := func() string { return string(aws.Query(region, "ec2", "Action=DescribeAddresses")) }
	r.shell.Write("infra/services.tf", fmt.Sprintf(servicesTF, shop, r.call("destroy/in_store")))
	r.applyInCluster(aws.PluginDir, aws.Provider(region))
	r.cloud.ledger["in_store"] = 1
	require.Contains(r.t, addresses(), "eipalloc-")
	r.epilogue = func() { assert.NotContains(r.t, addresses(), "eipalloc-") }
	r.spec.Terraform.Targets = append(r.spec.Terraform.Targets, "aws_eip.in_store", "kubernetes_service_v1.store")
}}

// applyInCluster adds the Kubernetes provider to those in the folder of plugins, and applies the configuration.
func (r *run) applyInCluster(plugins, providers string) {
	providers = tools.AddKubeProvider(r.t, plugins, providers)
	r.shell.Write("infra/providers.tf", providers+fmt.Sprintf("provider \"kubernetes\" { config_path = %q }\n", r.Kubernetes.Kubeconfig))
	r.terraform("init", "-plugin-dir="+plugins)
	r.terraform("apply", "-auto-approve")
}
