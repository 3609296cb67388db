package ssh

import (
	"context"
	"io/fs"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/sundown/sundown/internal/facts"
)

// inline holds, for one login, the keys and certificates that are written in a source instead of in files.
type inline map[string]string

// fetchInline is called before the hop's timeout starts, since it may have to wait for Terraform.
func (p *Pool) fetchInline(ctx context.Context, id identity) (inline, error) {
	texts := inline{}
	for _, name := range slices.Concat(id.keyFiles, id.certFiles) {
		if ref, ok := facts.ParseInline(name); ok {
			text, err := p.readInline(ctx, ref)
			if err != nil {
				return nil, err
			}
			texts[name] = text
		}
	}
	return texts, nil
}

// bySource treats all the keys in one source as one key. Each node has its own
// reference to try on the bastion, and a refused login would otherwise be repeated for each.
func (id identity) bySource() identity {
	id.keyFiles, id.certFiles = slices.Clone(id.keyFiles), slices.Clone(id.certFiles)
	for _, names := range [][]string{id.keyFiles, id.certFiles} {
		for i, name := range names {
			if ref, ok := facts.ParseInline(name); ok {
				names[i] = facts.Inline{Origin: ref.Origin}.String()
			}
		}
	}
	return id
}

// read returns the text of a key's or a certificate's file, or of the reference that stands for one.
func (texts inline) read(name string) (string, error) {
	if text, ok := texts[name]; ok {
		return text, nil
	}
	if _, ok := facts.ParseInline(name); ok {
		return "", fs.ErrNotExist // there is no .pub beside a reference
	}
	return readText(name)
}

func (texts inline) publicKey(file string) (ssh.PublicKey, error) {
	text, err := texts.read(file)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
	return key, err
}
