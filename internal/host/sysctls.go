package host

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/host/distro"
	"github.com/sundown/sundown/internal/lists"
	"github.com/sundown/sundown/internal/remote"
	"github.com/sundown/sundown/spec"
)

func sysctlFile(key string) string { return "/proc/sys/" + strings.ReplaceAll(key, ".", "/") }

func listSysctls() remote.Call {
	return append(remote.Call{"sysctls"}, lists.Map(distro.Sysctls, func(s distro.Sysctl) string { return sysctlFile(s.Key) })...)
}

// decideSysctls puts a setting that has the cluster's value back to what the host would boot with, where that is known.
func (v *decision) decideSysctls() {
	if len(v.present) == 0 {
		return
	}
	values, configured := remote.LinesByFile(v.Records["sysctls"][""]), v.configuredSysctls()
	// What stays for these is still reported once kube-proxy's link has gone.
	otherIPVS := slices.ContainsFunc(v.keep, func(it item) bool { return it.Kind == spec.ItemIPVS })
	for _, s := range distro.Sysctls {
		file := sysctlFile(s.Key)
		value := strings.Join(values[file], "")
		boot := cmp.Or(configured(s.Key), s.Default)
		if !s.Values.MatchString(value) || value == boot || s.ForIPVS && !otherIPVS && !v.hasLink(distro.IPVSLink) {
			continue
		}
		reason := ""
		switch {
		case boot == "" || s.Shared:
			reason = s.WhyKept
		case s.ForIPVS && otherIPVS:
			reason = "the host's other IPVS services may need it"
		case !v.Has("writable", file):
			reason = "it cannot be changed from this host"
		}
		if name := s.Key + "=" + value; reason == "" {
			v.remove = append(v.remove, newItem(spec.ItemSysctl, name, rankKernel, "try", name, "set_sysctl", file, boot))
		} else if v.pin.Scope == spec.ScopeHost {
			v.keep = append(v.keep, keptItem(spec.ItemSysctl, name, reason))
		}
	}
}

// sysctlFolders are in order of precedence, for files of the same name.
var sysctlFolders = []string{"/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d"}

// configuredSysctls reads the files as sysctl.d(5) says: in the order of their names, with a key's own line ahead of any pattern.
func (s inventory) configuredSysctls() func(key string) string {
	byName := map[string]string{}
	for _, folder := range sysctlFolders {
		for _, file := range matching(s.Names("sysctl_file"), folder+"/*") {
			byName[path.Base(file)] = cmp.Or(byName[path.Base(file)], file)
		}
	}
	files := lists.Map(slices.Sorted(maps.Keys(byName)), func(name string) string { return byName[name] })
	lines := remote.LinesByFile(s.Records["sysctl_lines"][""])
	return func(key string) string {
		var exact, byPattern string
		for _, file := range append(files, "/etc/sysctl.conf") {
			for _, line := range lines[file] {
				name, value, _ := strings.Cut(line, "=")
				pattern := sysctlFile(strings.TrimPrefix(strings.TrimSpace(name), "-"))
				if pattern == sysctlFile(key) {
					exact = strings.TrimSpace(value)
				} else if ok, _ := path.Match(pattern, sysctlFile(key)); ok {
					byPattern = strings.TrimSpace(value)
				}
			}
		}
		return cmp.Or(exact, byPattern)
	}
}
