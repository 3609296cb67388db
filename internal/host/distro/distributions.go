// Package distro is the table of Kubernetes distributions and network plugins: what each leaves on a
// host, what of that is data, and how its configuration can move it. It does no I/O.
package distro

import "github.com/sundown/sundown/internal/facts"

// A Distribution is one way of installing Kubernetes, and all that it leaves on a host. A path may begin with the variable
// of one of its options, and may end in a glob pattern.
type Distribution struct {
	Name string
	// Markers are paths that show it is installed. They are removed late, so that an interrupted purge can be resumed.
	Markers []string
	// DataMarkers are the entries of its data folder that show it has used that folder. They have to be among the Markers.
	DataMarkers []string
	// RootHints are paths that any account can see. If one exists, the scan uses sudo.
	RootHints []string
	// Units are its systemd units. One that only matches a pattern counts if it starts the distribution's program.
	Units []string
	// StartsOthers is set if it starts other distributions' units, and so has to be stopped before them.
	StartsOthers bool
	// OwnsUnits is set if its installer writes them, under a name that the user can choose.
	OwnsUnits bool
	Programs  []string
	// Supervised are the paths of the programs that it starts, whose names other software has too.
	Supervised []string
	// Configs hold its options, as YAML, flags or variables. They are removed last.
	Configs []string
	Options []option
	// EtcdMarkers and ControlPlaneMarkers show those roles. Each has to be an entry of one of its Folders.
	EtcdMarkers, ControlPlaneMarkers []string
	// CAFiles are certificates or kubeconfigs.
	CAFiles []string
	// KubeconfigHasServer is set if the API server is to be found where a kubeconfig among its Configs or CAFiles says.
	KubeconfigHasServer bool
	// APIAddress is where a worker node reaches the API server, if not at 127.0.0.1:6443.
	APIAddress string
	// ToolDirs are the folders of the programs that it brings along.
	ToolDirs []string
	// RuntimePaths belong to its own containerd. They are kept while that runs containers other than pods.
	RuntimePaths []string

	// Remove are its files and folders. A folder goes with all that it holds, unless Folders has it too.
	Remove  []string
	Folders []Folder
	// Symlinks are removed if they are symlinks to one of its programs.
	Symlinks []string
	// RemoveIfEmpty are folders that other software may use too.
	RemoveIfEmpty []string
	Keep          []KeptPath
	// Reported are outside its folders, and hold no data. They are listed as kept only while it is installed.
	Reported []KeptPath
}

// A Folder is one in which the host's operator may have put things too. Of what it holds, only the named entries and
// further Folders are the cluster's.
type Folder struct {
	Path    string
	Entries []string
	// Header begins each further file that is the cluster's. Such a file has to be among the Configs.
	Header string
	// If is a file without which the entries are not known to be the cluster's. It has to be one of those that go last.
	If string
	// Loaded matches the other entries that the next cluster would act on. They are moved to Path + SetAside.
	Loaded []string
}

// SetAside ends the name of the folder to which a Folder's Loaded entries are moved.
const SetAside = ".disabled"

// below returns the paths of a folder's entries.
func below(folder string, entries ...string) []string {
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = folder + "/" + entry
	}
	return paths
}

// An option moves one of a distribution's folders, or its containerd's socket.
type option struct {
	Variable string
	names    []string
	Defaults []string
}

// A KeptPath is data that a purge leaves.
type KeptPath struct{ Path, Reason string }

func keptFor(reason string, paths ...string) (kept []KeptPath) {
	for _, p := range paths {
		kept = append(kept, KeptPath{p, reason})
	}
	return kept
}

// The variables that the scan treats specially.
const (
	DataVariable   = facts.DataVariable
	PrefixVariable = "$PREFIX"
	SocketVariable = "$SOCKET"
	EtcdVariable   = "$ETCD"

	// EmbeddedSocket is that of the containerd inside K3s, and inside RKE2 too.
	EmbeddedSocket = "/run/k3s/containerd/containerd.sock"

	// RKECAFile is where RKE keeps the cluster's CA, below its prefix.
	RKECAFile = "/etc/kubernetes/ssl/kube-ca.pem"
	// FromPackage is the reason for keeping a program that the host's package manager owns.
	FromPackage = "a package installed it"
	// InstalledProgram is the reason for keeping one that no package owns.
	InstalledProgram = "a program, which the host may have had before it joined"
	// NotLoaded is the reason for keeping what was set aside.
	NotLoaded = "files not known to be the cluster's are moved here, so that the next cluster does not load them"
)

// FolderVariables stand for folders that hold a distribution's files, and perhaps others too.
var FolderVariables = []string{DataVariable, EtcdVariable, KubeletRoot.Variable}

// Supported names the distributions in All, for messages.
const Supported = "RKE1, RKE2, K3s, k0s and kubeadm"

// All are the distributions that a scan looks for. To be purged, a new one needs only a place here and in Supported.
var All = []*Distribution{systemAgent, RKE1, rke2, k3s, K0s, Kubeadm, KubesprayEtcd, Common}
