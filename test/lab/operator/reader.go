package operator

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/test/lab"
	"github.com/sundown/sundown/test/lab/manual"
)

// A Reader follows one section of the manual at a terminal, block by block. The test fails if a block is left over.
type Reader struct {
	// Bin is the folder in which the reader finds sundown.
	Bin string

	shell  *Shell
	blocks []manual.Block
	names  *strings.Replacer
}

// Read opens a section. Names are pairs of a name on the page and the lab's name for it.
// The lab's key and known hosts are put where ssh looks for them, as the manual supposes.
func (s *Shell) Read(l *lab.Lab, page, heading string, names ...string) *Reader {
	s.T.Helper()
	for _, file := range []string{l.KeyFile, l.KnownHosts} {
		text, err := os.ReadFile(file)
		require.NoError(s.T, err)
		l.WriteFile(".ssh/"+filepath.Base(file), string(text))
	}
	r := &Reader{Bin: filepath.Dir(Program("sundown")), shell: s, names: strings.NewReplacer(names...)}
	r.blocks = slices.DeleteFunc(manual.Read(s.T, page).Blocks, func(b manual.Block) bool { return b.Heading != heading })
	s.T.Cleanup(func() { assert.Empty(s.T, r.blocks, "documented, and never run") })
	return r
}

// ReadBeside is Read with the cluster's Rancher and Terraform folder in place of the manual's.
func (s *Shell) ReadBeside(c *lab.Cluster, page, heading string, names ...string) *Reader {
	s.T.Helper()
	s.Vars = append(s.Vars, "SSL_CERT_FILE="+c.Rancher.CAFile)
	return s.Read(c.Lab, page, heading, append(names, "https://rancher.example.com", c.Rancher.URL, "dir: infra", "dir: "+c.Machines.Dir)...)
}

// Next returns the next block, which must be in that language.
func (r *Reader) Next(language string) string {
	r.shell.T.Helper()
	require.NotEmpty(r.shell.T, r.blocks)
	block := r.blocks[0]
	require.Equal(r.shell.T, language, block.Language, block.Text)
	r.blocks = r.blocks[1:]
	return r.names.Replace(block.Text)
}

// SaveSpec saves the next block as sundown.yaml.
func (r *Reader) SaveSpec() {
	r.shell.T.Helper()
	r.shell.Write("sundown.yaml", r.Next("yaml"))
}

// Run runs the next block, which must ask nothing.
func (r *Reader) Run() Result {
	r.shell.T.Helper()
	return r.Start(r.Next("sh")).Wait()
}

// RunAndApprove runs the next block, and answers its one question.
func (r *Reader) RunAndApprove(answer string) Result {
	r.shell.T.Helper()
	terminal := r.Start(r.Next("sh"))
	terminal.Await("To go ahead")
	terminal.TypeLine(answer)
	return terminal.Wait()
}

// Start starts a script, which stops at its first failure.
func (r *Reader) Start(script string) *Terminal {
	r.shell.T.Helper()
	return r.shell.SpawnOnTerminal(exec.Command("/bin/sh", "-ec", "PATH=$0:$PATH\n"+script, r.Bin))
}
