package facts

import (
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sundown/sundown/spec"
)

// Inline names a key or a certificate that sits inside a source. Its String
// takes the place of a file's path in a node's login, so the secret stays where it is.
type Inline struct {
	Origin Origin
	// Item says whose it is, such as key/192.0.2.11.
	Item string
}

// ProxyItem begins the Item of a node's SSHArgs, whose reference takes the place of a bastion's address.
// A proxy command thus stays out of history, and comes only from the worker's file: no spec may have such an address.
const ProxyItem = "proxy/"

const inlineScheme = "inline"

func (i Inline) String() string {
	o := i.Origin
	query := url.Values{"varFile": o.Terraform.VarFiles}
	for name, value := range map[string]string{"resource": o.Resource, "workspace": o.Terraform.Workspace, "binary": o.Terraform.Binary} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if o.Planned {
		query.Set("planned", "true")
	}
	return (&url.URL{Scheme: inlineScheme, OmitHost: true, Path: o.Path, RawQuery: query.Encode(), Fragment: i.Item}).String()
}

// ParseInline undoes String. It reports false for a file's path.
func ParseInline(text string) (Inline, bool) {
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(text, inlineScheme+":/") {
		return Inline{}, false
	}
	query := u.Query()
	o := Origin{Path: u.Path, Resource: query.Get("resource"), Planned: query.Has("planned")}
	o.Terraform.Workspace, o.Terraform.Binary, o.Terraform.VarFiles = query.Get("workspace"), query.Get("binary"), query["varFile"]
	return Inline{Origin: o, Item: u.Fragment}, true
}

// Origin is a file or a Terraform folder that describes a cluster.
type Origin struct {
	Path string `json:"path"`
	// Resource chooses among several clusters in a Terraform state.
	Resource string `json:"resource,omitempty"`
	// Terraform says how a folder is read. It is zero unless the spec's own section names that folder.
	Terraform spec.Terraform `json:"terraform,omitzero"`
	// Planned asks for the cluster that the next apply would make, instead of the one in the state.
	Planned bool `json:"planned,omitempty"`
}

var withResource = regexp.MustCompile(`^(.*?)#((?:module|rancher2_cluster\w*|` + strings.Join(slices.Sorted(maps.Keys(ClusterTypes)), "|") + `)\..+)$`)

// OriginOf reads the value of nodesFrom or kubeconfigFrom: a path, perhaps with #RESOURCE after it.
func OriginOf(s spec.Spec, value string) Origin {
	o := Origin{Path: value}
	if parts := withResource.FindStringSubmatch(value); parts != nil {
		o.Path, o.Resource = filepath.Clean(parts[1]), parts[2]
	}
	if t := s.Terraform; t != nil && t.Dir == o.Path {
		o.Terraform = spec.Terraform{Dir: t.Dir, Workspace: t.Workspace, VarFiles: t.VarFiles, Binary: t.Binary}
	}
	return o
}

// Source is what nodesFrom held when preflight read it.
type Source struct {
	// From is the value of nodesFrom.
	From  string      `json:"from,omitempty"`
	Nodes []spec.Node `json:"nodes,omitempty"`
	Notes []string    `json:"notes,omitempty"`
}
