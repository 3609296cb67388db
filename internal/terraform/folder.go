package terraform

import (
	"context"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/sundown/sundown/internal/secret"
	"github.com/sundown/sundown/internal/terraform/cli"
	"github.com/sundown/sundown/internal/terraform/config"
	"github.com/sundown/sundown/internal/terraform/state"
	"github.com/sundown/sundown/spec"
)

// ReadFolder reads one cluster from the state of a root module, in whatever backend.
func ReadFolder(ctx context.Context, cfg spec.Terraform, resource string) (v state.Cluster, err error) {
	tf, err := cli.New(cfg, cli.ToRead, spec.CodeTerraformFailed, cli.NoProgress)
	if err != nil {
		return state.Cluster{}, err
	}
	err = tf.Open(ctx, cli.ReadOnly, func(st *state.State) (err error) {
		v, err = st.Cluster(resource)
		return err
	})
	return v, err
}

// PlanRKE returns the plan that `terraform apply` would make, and changes nothing.
// It returns nil unless the configuration declares an rke_cluster, and resource is empty or one.
func PlanRKE(ctx context.Context, cfg spec.Terraform, resource string) (saved *tfjson.Plan, err error) {
	tf, err := cli.New(cfg, cli.ToApply, spec.CodeTerraformPlan, cli.NoProgress)
	// A unit's code is known only once Terragrunt has fetched it.
	if err != nil || !tf.IsUnit() && !tf.Config.DeclaresType(state.RKEType) || resource != "" && state.TypeOf(resource) != state.RKEType {
		return nil, err
	}
	err = tf.Open(ctx, cli.ExclusiveOrFail, func(*state.State) (err error) {
		if tf.Config.DeclaresType(state.RKEType) {
			saved, err = tf.PlanApply(ctx)
		}
		return err
	})
	return saved, err
}

// SettingsReader returns a function that reads a folder's settings from its files. It runs nothing, unless Terragrunt must prepare them.
func SettingsReader(ctx context.Context) func(spec.Terraform) (state.Settings, error) {
	return func(cfg spec.Terraform) (state.Settings, error) { return readSettings(ctx, cfg) }
}

func readSettings(ctx context.Context, cfg spec.Terraform) (settings state.Settings, err error) {
	tf, err := cli.New(cfg, cli.ToRead, spec.CodeTerraformConfig, cli.NoProgress)
	if err != nil {
		return settings, err
	}
	if !tf.IsUnit() {
		return tf.Settings(), nil
	}
	err = tf.Open(ctx, cli.ReadOnly, func(*state.State) error {
		settings = tf.Settings()
		return nil
	})
	return settings, err
}

// Secrets returns the secrets in a root module's variables and state, as far as they can be read.
func Secrets(ctx context.Context, cfg spec.Terraform) (secret.Set, error) {
	tf, err := cli.New(cfg, cli.ToRead, spec.CodeTerraformFailed, cli.NoProgress)
	if err != nil {
		return nil, err
	}
	return tf.Secrets.Set, tf.Open(ctx, cli.ReadOnly, func(*state.State) error { return nil })
}

// IsRoot reports whether a folder holds a Terraform configuration, or Terragrunt's.
func IsRoot(dir string) bool { return config.IsRoot(dir) }

// InitialisedByOpenTofu reports whether only OpenTofu can use the folder's lock file.
func InitialisedByOpenTofu(dir string) bool { return config.InitialisedByOpenTofu(dir) }
