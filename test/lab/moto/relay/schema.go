package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// used are the types that Terraform gets to see. Add one here if it says that the provider "does not support" it.
var used = regexp.MustCompile(`^aws_(` +
	`instance|ami|ami_from_instance|launch_template|autoscaling_group|ebs_volume|volume_attachment|key_pair|` +
	`vpc|subnet|security_group|security_group_rule|internet_gateway|network_interface|eip|eip_association|` +
	`lb|lb_listener|lb_target_group|lb_target_group_attachment|route53_zone|route53_record|` +
	`eks_cluster|eks_cluster_auth|eks_node_group|eks_addon|eks_fargate_profile|iam_role|kms_key|db_instance|s3_bucket)$`)

// schemaMaps are the fields of each call's answer that map a type's name to its schema, from Terraform's tfplugin5.proto.
var schemaMaps = map[string][]protowire.Number{
	"GetSchema":                  {2, 3, 8, 9, 11},
	"GetResourceIdentitySchemas": {1},
}

// shortened returns the provider's answer to a call, less the schemas of unused types.
func (r relay) shortened(call string, ask func() (*message, error)) (*message, error) {
	maps := schemaMaps[call]
	if maps == nil {
		return ask()
	}
	file := filepath.Join(r.cache, call)
	if cached, err := os.ReadFile(file); err == nil {
		var answer message
		return &answer, proto.Unmarshal(cached, &answer)
	}
	answer, err := ask()
	if err != nil {
		return nil, err
	}
	kept := withoutUnused(answer.ProtoReflect().GetUnknown(), maps)
	answer.ProtoReflect().SetUnknown(kept)
	draft := fmt.Sprint(file, os.Getpid()) // another relay may be reading
	return answer, errors.Join(os.WriteFile(draft, kept, 0o600), os.Rename(draft, file))
}

func withoutUnused(fields []byte, maps []protowire.Number) (kept []byte) {
	for len(fields) > 0 {
		number, _, size := protowire.ConsumeField(fields)
		if !slices.Contains(maps, number) || used.Match(firstValue(firstValue(fields))) {
			kept = append(kept, fields[:size]...)
		}
		fields = fields[size:]
	}
	return kept
}

// firstValue returns what the first field holds. In a map's entry, that is the key.
func firstValue(fields []byte) []byte {
	_, _, tagSize := protowire.ConsumeTag(fields)
	value, _ := protowire.ConsumeBytes(fields[tagSize:])
	return value
}
