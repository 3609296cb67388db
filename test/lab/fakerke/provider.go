// Package fakerke stands in for terraform-provider-rke, so that real Terraform can plan and
// record an rke_cluster. It has the real one's names and planning, and installs nothing.
package fakerke

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// computed are planned as unknown when they are not set, as the real provider plans them.
var computed = []string{"id", "ssh_key", "ssh_key_path", "docker_socket", "hostname_override"}

var schema = &tfprotov5.Schema{Block: &tfprotov5.SchemaBlock{
	// The real one computes kube_config_yaml. Here the configuration gives it.
	Attributes: texts("id", "cluster_name", "cluster_yaml", "ssh_key_path", "kube_config_yaml"),
	BlockTypes: []*tfprotov5.SchemaNestedBlock{
		blocks("nodes", "address", "port", "user", "hostname_override", "docker_socket", "ssh_key", "ssh_key_path"),
		blocks("bastion_host", "address", "port", "user", "ssh_key", "ssh_key_path"),
	},
}}

func texts(names ...string) (attributes []*tfprotov5.SchemaAttribute) {
	for _, name := range names {
		attributes = append(attributes, &tfprotov5.SchemaAttribute{
			Name: name, Type: tftypes.String, Optional: true, Computed: slices.Contains(computed, name),
			Sensitive: slices.Contains([]string{"user", "ssh_key", "cluster_yaml", "kube_config_yaml"}, name),
		})
	}
	return attributes
}

func blocks(name string, attributes ...string) *tfprotov5.SchemaNestedBlock {
	return &tfprotov5.SchemaNestedBlock{
		TypeName: name, Nesting: tfprotov5.SchemaNestedBlockNestingModeList,
		Block: &tfprotov5.SchemaBlock{Attributes: texts(attributes...)},
	}
}

// provider has only the calls that a plan, an apply and a destroy make.
type provider struct{ tfprotov5.ProviderServer }

func (provider) GetProviderSchema(context.Context, *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	return &tfprotov5.GetProviderSchemaResponse{
		Provider:        &tfprotov5.Schema{Block: &tfprotov5.SchemaBlock{}},
		ResourceSchemas: map[string]*tfprotov5.Schema{"rke_cluster": schema},
	}, nil
}

func (provider) GetResourceIdentitySchemas(context.Context, *tfprotov5.GetResourceIdentitySchemasRequest) (*tfprotov5.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov5.GetResourceIdentitySchemasResponse{}, nil
}

func (provider) PrepareProviderConfig(_ context.Context, r *tfprotov5.PrepareProviderConfigRequest) (*tfprotov5.PrepareProviderConfigResponse, error) {
	return &tfprotov5.PrepareProviderConfigResponse{PreparedConfig: r.Config}, nil
}

func (provider) ConfigureProvider(context.Context, *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	return &tfprotov5.ConfigureProviderResponse{}, nil
}

func (provider) StopProvider(context.Context, *tfprotov5.StopProviderRequest) (*tfprotov5.StopProviderResponse, error) {
	return &tfprotov5.StopProviderResponse{}, nil
}

func (provider) ValidateResourceTypeConfig(context.Context, *tfprotov5.ValidateResourceTypeConfigRequest) (*tfprotov5.ValidateResourceTypeConfigResponse, error) {
	return &tfprotov5.ValidateResourceTypeConfigResponse{}, nil
}

func (provider) UpgradeResourceState(_ context.Context, r *tfprotov5.UpgradeResourceStateRequest) (*tfprotov5.UpgradeResourceStateResponse, error) {
	return &tfprotov5.UpgradeResourceStateResponse{UpgradedState: &tfprotov5.DynamicValue{JSON: r.RawState.JSON}}, nil
}

func (provider) ReadResource(_ context.Context, r *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	return &tfprotov5.ReadResourceResponse{NewState: r.CurrentState}, nil
}

func (provider) PlanResourceChange(_ context.Context, r *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	planned, err := mapComputed(r.ProposedNewState, func(v tftypes.Value) tftypes.Value {
		if v.IsNull() {
			return tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
		}
		return v
	})
	return &tfprotov5.PlanResourceChangeResponse{PlannedState: planned, UnsafeToUseLegacyTypeSystem: true}, err
}

func (provider) ApplyResourceChange(_ context.Context, r *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	state, err := mapComputed(r.PlannedState, func(v tftypes.Value) tftypes.Value {
		if !v.IsKnown() {
			return tftypes.NewValue(tftypes.String, "")
		}
		return v
	})
	return &tfprotov5.ApplyResourceChangeResponse{NewState: state, UnsafeToUseLegacyTypeSystem: true}, err
}

func mapComputed(in *tfprotov5.DynamicValue, change func(tftypes.Value) tftypes.Value) (*tfprotov5.DynamicValue, error) {
	value, err := in.Unmarshal(schema.ValueType())
	if err != nil {
		return nil, err
	}
	value, err = tftypes.Transform(value, func(path *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if name, _ := path.LastStep().(tftypes.AttributeName); slices.Contains(computed, string(name)) {
			return change(v), nil
		}
		return v, nil
	})
	if err != nil {
		return nil, err
	}
	out, err := tfprotov5.NewDynamicValue(schema.ValueType(), value)
	return &out, err
}
