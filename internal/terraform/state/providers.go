package state

import (
	"regexp"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/lists"
)

// rootAlias finds west in the provider configuration aws.west, and in OpenTofu's aws.west["a"].
var rootAlias = regexp.MustCompile(`^[\w-]+(?:\.([\w-]+))?(?:\[.*)?$`)

// WithAnotherProvider returns the instances to which a plan's configuration gives another of the root module's
// provider aliases than the state records. A twin is looked for with the recorded one, and its instance destroyed with the other.
func WithAnotherProvider(instances []*Instance, saved *tfjson.Plan) []*Instance {
	configured := map[string]*tfjson.ProviderConfig{}
	var walk func(prefix string, module *tfjson.ConfigModule)
	walk = func(prefix string, module *tfjson.ConfigModule) {
		if module == nil {
			return
		}
		for _, r := range module.Resources {
			configured[prefix+r.Address] = saved.Config.ProviderConfigs[r.ProviderConfigKey]
		}
		for name, call := range module.ModuleCalls {
			walk(prefix+"module."+name+".", call.Module)
		}
	}
	if saved.Config != nil {
		walk("", saved.Config.RootModule)
	}
	return lists.Filter(instances, func(o *Instance) bool {
		now, recorded := configured[o.Block], ""
		if match := rootAlias.FindStringSubmatch(o.Provider); match != nil {
			recorded = match[1]
		}
		return now != nil && now.ModuleAddress == "" && now.Alias != recorded
	})
}
