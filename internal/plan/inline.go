package plan

import (
	"net/url"
	"strings"
)

// Inline names a key or a certificate that sits inside a source. Its String
// takes the place of a file's path in a node's login, so the secret stays where it is.
type Inline struct {
	Origin Origin
	// Item says whose it is, such as key/192.0.2.11.
	Item string
}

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
