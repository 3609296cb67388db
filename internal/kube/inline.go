package kube

import (
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/sundown/sundown/spec"
)

// InlineKubeconfig is Kubeconfig for the text that was found in cfg.KubeconfigFrom.
func InlineKubeconfig(cfg spec.Kubernetes, text string) (*rest.Config, error) {
	file, err := clientcmd.Load([]byte(text))
	if text == "" || err != nil {
		return nil, badKubeconfig(cfg.KubeconfigFrom+" holds no valid kubeconfig",
			"name the cluster's kubeconfig file in kubernetes.kubeconfig instead; if the cluster is gone, use --skip drain")
	}
	return useContext(file, cfg.KubeconfigFrom, cfg.Context)
}
