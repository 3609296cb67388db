package host

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sundown/sundown/internal/lists"
)

// A mountEntry is a line of /proc/self/mountinfo.
type mountEntry struct {
	id, parent, device string
	// root is the folder of the file system that is shown at point.
	root, point string
	// peers names the group to which its mounts and unmounts spread.
	peers string
}

type mountTable []mountEntry

var (
	escapeMount   = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace
	unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
)

func parseMounts(text string) mountTable {
	var table mountTable
	for line := range strings.SplitSeq(text, "\n") {
		fields := strings.Split(line, " ")
		if len(fields) < 7 {
			continue
		}
		m := mountEntry{id: fields[0], parent: fields[1], device: fields[2], root: unescapeMount(fields[3]), point: unescapeMount(fields[4])}
		if strings.HasPrefix(fields[6], "shared:") {
			m.peers = fields[6]
		}
		table = append(table, m)
	}
	return table
}

// fstabPoints returns the mount points that the host's owner set up.
func fstabPoints(fstab string) []string {
	var points []string
	for line := range strings.Lines(fstab) {
		if fields := strings.Fields(line); len(fields) > 1 && !strings.HasPrefix(fields[0], "#") {
			points = append(points, path.Clean(unescapeMount(fields[1])))
		}
	}
	return points
}

func (t mountTable) parentOf(m mountEntry) mountEntry {
	return lists.Find(t, func(p mountEntry) bool { return p.id == m.parent })
}

// selfBind reports whether m shows the very folder that it covers.
func (t mountTable) selfBind(m mountEntry) bool {
	p := t.parentOf(m)
	return p.device == m.device && m.root == path.Join(p.root, strings.TrimPrefix(m.point, p.point))
}

// diskAt returns what was mounted at a folder to hold its files.
func (t mountTable) diskAt(point string) (mountEntry, bool) {
	for _, m := range slices.Backward(t) {
		if m.point == point && !t.selfBind(m) {
			return m, true
		}
	}
	return mountEntry{}, false
}

// dedicated reports whether m holds nothing but the folder that it is mounted at: it is a
// file system that shows nowhere else, or a folder of the same name on another disk.
func (t mountTable) dedicated(m mountEntry) bool {
	if m.root != "/" {
		return path.Base(m.root) == path.Base(m.point)
	}
	return !slices.ContainsFunc(t, func(other mountEntry) bool { return other.device == m.device && !within(other.point, m.point) })
}

// below returns the mounts in the trees, deepest first, with the folders' self-binds that hold no other mount.
func (t mountTable) below(trees, folders []string) mountTable {
	var found mountTable
	for _, m := range slices.Backward(t) {
		bare := func() bool {
			return !slices.ContainsFunc(t, func(o mountEntry) bool { return o.parent == m.id && !withinAny(o.point, trees) && !t.selfBind(o) })
		}
		if withinAny(m.point, trees) || slices.Contains(folders, m.point) && t.selfBind(m) && bare() {
			found = append(found, m)
		}
	}
	slices.SortStableFunc(found, func(a, b mountEntry) int {
		return cmp.Compare(strings.Count(b.point, "/"), strings.Count(a.point, "/"))
	})
	return found
}

// propagatesTo returns a mount of the host's that would go along with m, if there is one.
// That happens when m lies on a volume that is a bind mount of one of the host's folders.
func (t mountTable) propagatesTo(m mountEntry, trees []string) (mountEntry, bool) {
	parent := t.parentOf(m)
	if parent.peers == "" || !withinAny(parent.point, trees) || t.selfBind(parent) {
		return mountEntry{}, false
	}
	for _, twin := range t {
		if twin.device != m.device || twin.root != m.root || withinAny(twin.point, trees) {
			continue
		}
		// Where the whole volume shows twice, both copies are the cluster's.
		if p := t.parentOf(twin); p.peers == parent.peers && (p.point != twin.point || parent.point != m.point) {
			return twin, true
		}
	}
	return mountEntry{}, false
}
