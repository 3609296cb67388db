package state

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// serviceType matches the resources that are known to live in a service which a cluster commonly runs, even where one sounds like a machine.
var serviceType = regexp.MustCompile(`^(vault|consul|keycloak|authentik|grafana|argocd|harbor)_`)

// dataOnly matches the resources in a cluster that start no pod.
var dataOnly = regexp.MustCompile(`^kubernetes_(secret|config_map|namespace|service_account|(cluster_)?role|storage_class|labels|annotations)`)

// localProviders have no service behind them.
var localProviders = []string{"terraform", "null", "random", "time", "tls", "local"}

func (o *Instance) isLocal() bool { return slices.Contains(localProviders, o.provider()) }

func (o *Instance) provider() string {
	name, _, _ := strings.Cut(o.Type, "_")
	return name
}

func (o *Instance) providerConfiguration() string { return cmp.Or(o.Provider, o.provider()) }

// findInServices finds what lives in a service that the given resources run, and so cannot be destroyed once its pods have gone.
//
// A provider is taken to talk to such a service if all that it has made depends on those resources. That does not
// hold for a cloud, or if it depends on them only by way of a node or a database, which is then where it lives.
func (s Selection) findInServices(inCluster []*Instance) map[Key]bool {
	instances := s.State.Instances
	workloads, hosts := map[string]bool{}, map[string][]string{}
	for _, o := range inCluster {
		workloads[o.Block] = !dataOnly.MatchString(o.Type)
	}
	elsewhere, direct := map[string]bool{}, map[string]bool{}
	for _, o := range lists.Filter(instances, func(o *Instance) bool { return s.Scope.carriesNodes(o) || o.isDatabase() }) {
		hosts[o.Block], elsewhere[o.providerConfiguration()] = o.Dependencies, true
	}
	for _, o := range instances {
		provider, used := o.providerConfiguration(), lists.Filter(o.Dependencies, func(block string) bool { return workloads[block] })
		elsewhere[provider] = elsewhere[provider] || len(used) == 0 || o.InCluster() || o.isLocal()
		direct[provider] = direct[provider] || !elsewhere[provider] && slices.ContainsFunc(used, func(workload string) bool {
			return !slices.ContainsFunc(o.Dependencies, func(block string) bool { return slices.Contains(hosts[block], workload) })
		})
	}
	found := map[Key]bool{}
	for o := range Dependents(instances, inCluster) {
		provider := o.providerConfiguration()
		found[o.Key] = serviceType.MatchString(o.Type) || direct[provider] && !elsewhere[provider]
	}
	return found
}
