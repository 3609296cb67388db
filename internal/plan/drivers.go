package plan

import (
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/facts"
	"github.com/sundown/sundown/internal/lists"
)

// installedAs has the storage drivers whose charts go by a word that is not in the driver's own name.
var installedAs = map[string][]string{
	"csi.hetzner.cloud":      {"hcloud"},
	"linstor.csi.linbit.com": {"piraeus"},
	"pd.csi.storage.gke.io":  {"persistent-disk"},
}

// commonWords tell no driver from another.
var commonWords = []string{"csi", "driver", "provisioner", "storage", "k8s", "kubernetes", "sigs", "com", "io", "org", "net", "dev", "cloud", "aws", "azure", "gke", "rancher"}

// wordsOf returns the words by which an installation's name shows that it is this driver.
func wordsOf(driver string) []string {
	own := strings.FieldsFunc(driver, func(r rune) bool { return strings.ContainsRune("./-", r) })
	return append(lists.Without(own, commonWords), installedAs[driver]...)
}

// isDriver reports whether an operator's installation is the driver of some volume, as aws-ebs-csi-driver is of ebs.csi.aws.com.
// Its namespace alone would not show that: a cloud's add-on shares kube-system with all kinds of applications.
func (p Plan) isDriver(in facts.Installation) bool {
	storage := p.Outside.Storage
	if in.Namespace != "" && !slices.Contains(storage.Drivers, in.Namespace) {
		return false
	}
	shared := in.Namespace == "" || in.Namespace == facts.SystemNamespace || slices.Contains(storage.System, in.Namespace)
	soundsLikeOne := strings.Contains(in.Name, "csi") || strings.Contains(in.Name, "provisioner")
	return slices.ContainsFunc(slices.Concat(lists.Map(p.Outside.VolumeDrivers, wordsOf)...), func(word string) bool {
		return in.Name == word || strings.Contains(in.Name, word) && (soundsLikeOne || !shared)
	})
}
