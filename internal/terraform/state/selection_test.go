package state

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/tfstate"
)

func TestAnInstanceBringsOnlyWhatIsProvablyItsOwn(t *testing.T) {
	st := stateOf(t, tfstate.Cloud(11)...)
	for _, c := range []struct{ targets, keep, want string }{
		{"hcloud_server.w[0]", "", "hcloud_primary_ip.p[0] hcloud_rdns.r[0] hcloud_server.w[0] hcloud_volume_attachment.a[0]"},
		{"hcloud_primary_ip.p[1]", "", "hcloud_primary_ip.p[1] hcloud_rdns.r[1] hcloud_server.w[1] hcloud_volume_attachment.a[1]"},
		{"hcloud_server.w[1]", "hcloud_rdns.r hcloud_primary_ip.p[1]", "hcloud_server.w[1] hcloud_volume_attachment.a[1]"},
		{"hcloud_primary_ip.p[1]", "hcloud_server.w", "hcloud_primary_ip.p[1]"},
		{"hcloud_server.master[0]", "", "hcloud_server.master[0]"},
		{"rke_cluster.c[0]", "", "rke_cluster.c[0]"},
		{"hcloud_rdns.r[1]", "hcloud_rdns.r", "hcloud_rdns.r[1]"},
		{"hcloud_rdns.r[1]", "hcloud_rdns.r[1]", ""},
	} {
		sel := selectionOf(t, st, spec.Terraform{Targets: strings.Fields(c.targets), Keep: strings.Fields(c.keep)})
		assert.Equal(t, c.want, strings.Join(Addresses(sel.ToDestroy()), " "), "%+v", c)
	}
}

func TestATargetedVolumeDoesNotBringItsMachine(t *testing.T) {
	for _, kind := range []string{"hcloud_volume.v", "terraform_data.disk"} {
		st := stateOf(t, kind+`[0] {"id":"the-volume"}`, `hcloud_server.vm[0] `+kind+` {"id":"1","uses":"the-volume"}`)
		assert.Equal(t, []string{kind + "[0]"}, Addresses(selectionOf(t, st, spec.Terraform{Targets: []string{kind + "[0]"}}).ToDestroy()))
	}
}

// Here the order is drawn, and the state is changed as a destroy changes it: what stays keeps its old values.
func TestWhatGoesWithANodeDoesNotDependOnWhichWentBefore(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		const nodes = 3
		lines := []string{
			`aws_route53_record.api hcloud_server.w {"records":["2001:db8::10","2001:db8::11","2001:db8::12"]}`,
			`null_resource.pool[0] hcloud_server.w {"triggers":{"server_ids":["60","61","62"]}}`,
		}
		st := stateOf(t, tfstate.Cloud(nodes)...)
		for _, o := range stateOf(t, lines...).Instances {
			st.Instances, st.ByKey[o.Key] = append(st.Instances, o), o
		}
		for _, n := range rapid.Permutation([]int{0, 1, 2}).Draw(r, "order") {
			gone := selectionOf(t, st, spec.Terraform{Targets: []string{fmt.Sprintf("hcloud_server.w[%d]", n)}}).ToDestroy()
			want := fmt.Sprintf("hcloud_primary_ip.p[%d] hcloud_rdns.r[%[1]d] hcloud_server.w[%[1]d] hcloud_volume_attachment.a[%[1]d]", n)
			assert.Equal(r, want, strings.Join(Addresses(gone), " "))
			st.Instances = slices.DeleteFunc(st.Instances, func(o *Instance) bool { return slices.Contains(gone, o) })
		}
	})
}

func TestOfWhatIsNeededOnlyTheClusterAndMachinesGo(t *testing.T) {
	const cluster, key, disk, vm = "rancher2_cluster.c", "module.n.aws_kms_key.k", "module.n.aws_ebs_volume.root", "module.n.aws_instance.vm"
	viaVM := strings.Join([]string{"", cluster, key, disk, vm, ""}, " ")
	st := stateOf(t, cluster+` {"id":"c-1"}`, `helm_release.ingress `+cluster+` {"id":"ingress"}`,
		`module.n[0].aws_kms_key.k {"arn":"arn:the-key"}`, `module.n[0].aws_ebs_volume.root {"id":"vol-root"}`,
		`module.n[0].aws_instance.vm `+cluster+" "+key+" "+disk+` {"id":"i-0","private_ip":"192.0.2.1"}`,
		`aws_route53_record.api helm_release.ingress`+viaVM+`{"records":["192.0.2.1"]}`,
		`aws_ebs_snapshot.s`+viaVM+`{"kms_key_id":"arn:the-key"}`)
	for _, c := range []struct{ targets, keep, withheld string }{
		{"", "aws_route53_record.api", ""},
		{"", "aws_ebs_snapshot.s", "module.n[0].aws_ebs_volume.root module.n[0].aws_kms_key.k"},
		{"", "module.n[0].aws_instance.vm", "module.n[0].aws_ebs_volume.root module.n[0].aws_kms_key.k"},
		{"module.n[0]", "", "module.n[0].aws_kms_key.k"},
		{"module.n module.n[0].aws_kms_key.k", "aws_ebs_snapshot.s", "module.n[0].aws_ebs_volume.root"},
		{"module.n", "", ""}, // refused as overreach
	} {
		sel := selectionOf(t, st, spec.Terraform{All: c.targets == "", Targets: strings.Fields(c.targets), Keep: strings.Fields(c.keep)})
		assert.Equal(t, c.withheld, strings.Join(Addresses(sel.KeptDependencies()), " "), "%+v", c)
	}
}

func BenchmarkSelectOneNode(b *testing.B) {
	for _, nodes := range []int{50, 500} {
		st := stateOf(b, tfstate.Cloud(nodes)...)
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				selectionOf(b, st, spec.Terraform{Targets: []string{"hcloud_primary_ip.p[1]"}}).KeptDependents()
			}
		})
	}
}

func BenchmarkSelectHalfTheNodes(b *testing.B) {
	for _, nodes := range []int{50, 500} {
		st := stateOf(b, tfstate.Cloud(nodes)...)
		var cfg spec.Terraform
		for i := range nodes / 2 {
			cfg.Targets = append(cfg.Targets, fmt.Sprintf("hcloud_server.w[%d]", i))
		}
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				selectionOf(b, st, cfg).KeptDependents()
			}
		})
	}
}
