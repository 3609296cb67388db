package terraform

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/sundown/sundown/internal/prose"
	"github.com/sundown/sundown/spec"
)

// id is the provider's id, less what changes in a machine's life.
func (o *object) id() string {
	id := o.attrs.first("id")
	switch o.kind {
	case "proxmox_vm_qemu": // begins with the hypervisor that it is on just now
		return path.Base(id)
	case "libvirt_domain": // since 0.9, a number that changes at each start
		return o.attrs.first("uuid", "id")
	}
	return id
}

// namePaths lead to what tells the object from another that was given its id.
func (o *object) namePaths() []string {
	t, machine := machineTypes[o.kind]
	switch {
	case !machine:
		return []string{"name", "uuid", "uid", "metadata.uid", "manifest.metadata.name", "cluster_v1_id"}
	case t.uuid != "":
		return []string{t.name, t.uuid}
	}
	return nil // the id is never reused, and the name may be a mere tag
}

func (o *object) identity() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", o.kind, o.id(), o.attrs.all(o.namePaths()...)))
	return fmt.Sprintf("%.12x", digest)
}

// checkRecord refuses a machine whose id went to another before we first looked: the state still
// has the old name or UUID, and the refresh brought the new one.
func (m *module) checkRecord(recorded, fresh *object) error {
	if recorded == nil || !recorded.isMachine() {
		return nil
	}
	for _, path := range recorded.namePaths() {
		was, is := recorded.attrs.first(path), fresh.attrs.first(path)
		if was != "" && is != "" && was != is {
			return problem(spec.CodeIdentityChanged,
				fmt.Sprintf("if it is still your machine, run `%s`; if not, run `%s`",
					m.command("apply -refresh-only"), m.command("state rm "+prose.ShellWord(recorded.address))),
				"the machine behind the id of %s has another %s than the state records", recorded.address, path)
		}
	}
	return nil
}
