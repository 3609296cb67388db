package kube

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// Kubeconfig reads the one file that cfg names. It never falls back on
// $KUBECONFIG, ~/.kube/config or a pod's service account, any of which could
// lead to another cluster.
func Kubeconfig(cfg spec.Kubernetes) (*rest.Config, error) {
	file, err := readKubeconfig(cfg.Kubeconfig)
	if err != nil {
		return nil, err
	}
	return useContext(file, cfg.Kubeconfig, cfg.Context)
}

// InlineKubeconfig is Kubeconfig for the text that was found in cfg.KubeconfigFrom.
func InlineKubeconfig(cfg spec.Kubernetes, text string) (*rest.Config, error) {
	file, err := clientcmd.Load([]byte(text))
	if text == "" || err != nil {
		return nil, badKubeconfig(cfg.KubeconfigFrom+" holds no valid kubeconfig",
			"name the cluster's kubeconfig file in kubernetes.kubeconfig instead")
	}
	return useContext(file, cfg.KubeconfigFrom, cfg.Context)
}

func useContext(file *api.Config, path, context string) (*rest.Config, error) {
	name := cmp.Or(context, file.CurrentContext)
	if file.Contexts[name] == nil {
		return nil, noContext(path, name, slices.Sorted(maps.Keys(file.Contexts)))
	}
	if err := checkNamedFiles(file, file.Contexts[name]); err != nil {
		return nil, badKubeconfig(fmt.Sprintf("context %q in %s is not usable: %v", name, path, err), "correct that path in the kubeconfig")
	}
	// Without overrides, not even $KUBERNETES_MASTER or localhost:8080 stands in for a missing server.
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it names no cluster")
	}
	if err != nil {
		return nil, badKubeconfig(fmt.Sprintf("context %q in %s is not usable: %s", name, path, prose.Brief(err.Error())),
			"correct the kubeconfig, or download it again")
	}
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
		config.ExecProvider.StdinUnavailableMessage = "log in with kubectl first"
	}
	return config, nil
}

// checkNamedFiles checks the files that client-go will read for a context.
func checkNamedFiles(file *api.Config, context *api.Context) error {
	cluster, user := cmp.Or(file.Clusters[context.Cluster], &api.Cluster{}), cmp.Or(file.AuthInfos[context.AuthInfo], &api.AuthInfo{})
	return files.Check(files.MaxSmall, cluster.CertificateAuthority, user.ClientCertificate, user.ClientKey, user.TokenFile)
}

const fixKubeconfig = "set kubernetes.kubeconfig to the cluster's kubeconfig file"

func readKubeconfig(path string) (*api.Config, error) {
	text, err := files.ReadText(path, files.MaxKubeconfig)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, badKubeconfig(fmt.Sprintf("cannot read the kubeconfig %s: %v", path, cause.Err), fixKubeconfig)
	}
	file, err := clientcmd.Load(text)
	if err != nil || resolvePaths(file, path) != nil {
		// The parser's own message can quote the file, credentials included.
		return nil, badKubeconfig(path+" is not a valid kubeconfig", fixKubeconfig+"; kubectl --kubeconfig FILE config view shows the fault")
	}
	return file, nil
}

// resolvePaths starts a kubeconfig's relative paths at its own folder.
func resolvePaths(file *api.Config, path string) error {
	for _, cluster := range file.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range file.AuthInfos {
		user.LocationOfOrigin = path
	}
	return clientcmd.ResolveLocalPaths(file)
}

func noContext(path, name string, contexts []string) error {
	switch {
	case len(contexts) == 0:
		return badKubeconfig(path+" has no contexts", fixKubeconfig)
	case name == "":
		return badKubeconfig(path+" has no current context", "set kubernetes.context to one of "+few(contexts))
	}
	return badKubeconfig(fmt.Sprintf("%s has no context %q", path, name), "set kubernetes.context to one of "+few(contexts))
}

func badKubeconfig(message, fix string) error {
	return spec.Problem{Code: spec.CodeKubernetesConfig, Message: message, Fix: fix}
}
