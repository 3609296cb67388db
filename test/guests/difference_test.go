package guests_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sundown/sundown/spec"
	"github.com/sundown/sundown/test/lab/guest"
)

// matching returns a pattern for the whole of a thing's "kind name".
func matching(alternatives ...string) *regexp.Regexp {
	return regexp.MustCompile("^(" + strings.Join(alternatives, "|") + ")$")
}

var (
	// volatile things are the journal and the kernel's counters, which change on any host.
	volatile = matching(
		`path /run/(log|systemd)/journal/.*`,
		`sysctl fs\.(dentry-state|file-nr|inode-nr|inode-state|quota\..*)`,
		`sysctl kernel\.(ns_last_pid|hung_task_warnings|random\..*|perf_event_max_sample_rate)`,
		`sysctl net\.netfilter\.nf_conntrack_count`,
	)

	// scaffolding may appear. It is made on first use, by any user, and holds nothing of the cluster's.
	scaffolding = matching(
		// iptables shows its built-in tables and chains whether or not nftables has them yet.
		`ruleset ip6? (filter|nat|mangle|raw)( (INPUT|OUTPUT|FORWARD|PREROUTING|POSTROUTING)( type \w+ hook \w+ priority [^;]+; policy accept;)?)?`,
		// kube-proxy looks for IPVS in every mode, which loads that module. The test of IPVS has it loaded before.
		`sysctl net\.ipv4\.vs\.\w+`,
		// An NFS mount loads these settings' modules, and has libmount start its table.
		`sysctl (fs\.nfs|sunrpc)\.\w+`, `path /run/mount/utab(\.event|\.lock)?`,
		// Every caller of iptables shares this lock, so it is not safe to delete.
		`path /run/xtables\.lock`,
		// containerd keeps a folder in memory for each namespace that has had a container.
		`path /run/containerd/[\w.]+(/k8s\.io)?`,
	)

	// podResidue is never covered by a kept folder around it.
	podResidue = matching(`path /var/lib/containerd/.*/(containers|sandboxes|snapshots)/.*`, `path /etc/cni/net\.d/.*`)
)

func is(pattern *regexp.Regexp, thing guest.Thing) bool {
	return pattern.MatchString(string(thing.Kind) + " " + thing.Name)
}

func excused(c guest.Change) bool {
	return is(volatile, c.Thing) || c.Before == guest.Absent && is(scaffolding, c.Thing)
}

// nameInReport differs from the thing's own only for a kernel setting, which the report gives with its value.
func nameInReport(thing guest.Thing, state string) string {
	if thing.Kind == spec.ItemSysctl {
		return thing.Name + "=" + state
	}
	return thing.Name
}

// covers reports whether a kept item accounts for a change.
func covers(item spec.Item, c guest.Change) bool {
	inside := item.Kind == spec.ItemPath && strings.HasPrefix(c.Name, item.Name+"/") && !is(podResidue, c.Thing)
	return c.After != guest.Absent && item.Kind == c.Kind && (item.Name == nameInReport(c.Thing, c.After) || inside)
}

// assertDifferenceIsKept holds the report to the guest, in both directions.
func assertDifferenceIsKept(t testing.TB, before, after guest.Record, report spec.NodeReport) {
	t.Helper()
	assert.Len(t, report.Kept, report.KeptTotal, "the report lists all that is kept")
	var unreported []string
	for _, change := range after.Since(before) {
		kept := slices.ContainsFunc(report.Kept, func(item spec.Item) bool { return covers(item, change) })
		if !kept && !excused(change) {
			unreported = append(unreported, change.String())
		}
	}
	if len(unreported) > 0 {
		t.Errorf("changed, and not reported as kept:\n%s", strings.Join(unreported, "\n"))
	}
	there := map[guest.Thing]bool{}
	for thing, state := range after {
		there[guest.Thing{Kind: thing.Kind, Name: nameInReport(thing, state)}] = true
	}
	for _, item := range report.Kept {
		t.Logf("kept: %s %s: %s", item.Kind, item.Name, item.Reason)
		assert.True(t, there[guest.Thing{Kind: item.Kind, Name: item.Name}], "reported as kept, and not there: %s %s", item.Kind, item.Name)
	}
}
