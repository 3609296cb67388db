package spec

import "strings"

func (c *checker) kubernetes(k Kubernetes) {
	if k.KubeconfigFrom == "" && !c.excused["kubernetes.kubeconfigFrom"] {
		c.required("kubernetes.kubeconfig", k.Kubeconfig, "name the cluster's kubeconfig file; the ambient one is never used")
	} else if k.Kubeconfig != "" {
		c.fail("kubernetes.kubeconfigFrom", "is set as well as kubeconfig", "keep one of the two")
	}
}

func (c *checker) nodesFrom(s Spec) {
	switch {
	case s.NodesFrom != "" && len(s.Nodes) > 0:
		c.fail("nodesFrom", "is set as well as nodes", "keep one of the two")
	case strings.Contains(s.NodesFrom, "://"):
		c.fail("nodesFrom", "is a URL, not a file or a folder", "to ask Rancher for the nodes, remove it and set rancher.url")
	}
}
