package rancher

import (
	"cmp"
	"crypto/x509"
	"os"
	"regexp"
	"strings"

	"github.com/sundown/sundown/internal/files"
	"github.com/sundown/sundown/spec"
)

const (
	defaultTokenEnv = "RANCHER_TOKEN_KEY"
	maxFileSize     = 1 << 20
)

var tokenShape = regexp.MustCompile(`^[\w./-]+:[\w.~+/=-]+$`)

func readToken(cfg spec.Rancher) (token, source string, err error) {
	if cfg.TokenFile == "" {
		name := cmp.Or(cfg.TokenEnv, defaultTokenEnv)
		token, source = strings.TrimPrefix(os.Getenv(name), "\uFEFF"), "$"+name
	} else {
		text, err := files.ReadText(cfg.TokenFile, maxFileSize)
		if err != nil {
			return "", "", misconfigured("cannot read the Rancher token: "+err.Error(), "point rancher.tokenFile at a file that holds only the token")
		}
		token, source = string(text), cfg.TokenFile
	}
	switch token = strings.TrimSpace(token); {
	case token == "":
		return "", "", misconfigured("no Rancher token in "+source, newToken(source))
	case !tokenShape.MatchString(token):
		return "", "", misconfigured(source+" does not hold a Rancher token", "put the whole bearer token there and nothing else, in the form token-abcde:SECRET")
	}
	return token, source, nil
}

// readCA returns nil, which stands for the system's roots, if there is no file.
func readCA(path string) ([]byte, *x509.CertPool, error) {
	if path == "" {
		return nil, nil, nil
	}
	const fix = "point rancher.caFile at Rancher's CA as PEM; it is the setting cacerts"
	bundle, err := files.ReadText(path, maxFileSize)
	if err != nil {
		return nil, nil, misconfigured("cannot read Rancher's CA: "+err.Error(), fix)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bundle) {
		return nil, nil, misconfigured(path+" holds no PEM certificate", fix)
	}
	return bundle, roots, nil
}
