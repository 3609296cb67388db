package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestAVolumeIsLocalOnlyIfSingleNodesHoldIt(t *testing.T) {
	const zone, topolvm = "topology.kubernetes.io/zone", "topology.topolvm.io/node"
	nodes := map[string]labels.Set{
		"a": {corev1.LabelHostname: "host-a", zone: "west", topolvm: "a", "openebs.io/nodeid": "id-a", "disk": "ssd"},
		"b": {corev1.LabelHostname: "host-b", zone: "west", topolvm: "b"},
	}
	csi := corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{}}
	local := corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{}}
	for name, c := range map[string]struct {
		source     corev1.PersistentVolumeSource
		key, value string
		want       []string
	}{
		"a host name that is not the node's": {corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{}}, corev1.LabelHostname, "host-a", []string{"a"}},
		"a local volume by any label":        {local, "disk", "ssd", []string{"a"}},
		"a Node that was deleted":            {local, corev1.LabelHostname, "gone", []string{"gone"}},
		"TopoLVM":                            {csi, topolvm, "b", []string{"b"}},
		"OpenEBS":                            {csi, "openebs.io/nodeid", "id-a", []string{"a"}},
		"a zonal disk":                       {csi, zone, "west", nil},
		"NFS for one node":                   {corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{}}, corev1.LabelHostname, "host-a", nil},
	} {
		volume := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{PersistentVolumeSource: c.source, NodeAffinity: &corev1.VolumeNodeAffinity{
			Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: c.key, Operator: corev1.NodeSelectorOpIn, Values: []string{c.value}}},
			}}},
		}}}
		if assert.Equal(t, c.want != nil, isLocal(volume), name) && c.want != nil {
			assert.Equal(t, c.want, nodesHolding(volume, nodes, []string{"gone"}), name)
		}
	}
}
