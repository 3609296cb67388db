package e2e_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sundown/sundown/internal/lab"
	"github.com/sundown/sundown/internal/lab/manual"
	"github.com/sundown/sundown/internal/lab/operator"
)

// A reader follows one section of the manual at a terminal, block by block. The test fails if a block is left over.
type reader struct {
	*operator.Shell
	blocks []manual.Block
	// names are pairs of a name on the page and the lab's name for it.
	names []string
	// bin is the folder in which the reader's shell finds sundown.
	bin string
}

// newReader has a key and known hosts where ssh looks for them, as the manual supposes.
func newReader(l *lab.Lab, sh *operator.Shell, page, heading string, names ...string) *reader {
	l.WriteFile(".ssh/id_ed25519", contents(sh.T, l.KeyFile))
	l.WriteFile(".ssh/known_hosts", contents(sh.T, l.KnownHosts))
	r := &reader{Shell: sh, names: names, bin: filepath.Dir(operator.Program("sundown"))}
	r.blocks = slices.DeleteFunc(manual.Read(sh.T, "../"+page).Blocks, func(b manual.Block) bool { return b.Heading != heading })
	sh.T.Cleanup(func() { assert.Empty(sh.T, r.blocks, "documented, and never run") })
	return r
}

// reader also trusts the CA of the lab's Rancher, and has the lab's folder for infra.
func (w *world) reader(page, heading string, names ...string) *reader {
	w.Vars = append(w.Vars, "SSL_CERT_FILE="+w.Rancher.CAFile)
	names = append(names, "https://rancher.example.com", w.Rancher.URL, "dir: infra", "dir: "+w.Machines.Dir)
	return newReader(w.Lab, w.Shell, page, heading, names...)
}

func (r *reader) next(language string) string {
	r.T.Helper()
	require.NotEmpty(r.T, r.blocks)
	block := r.blocks[0]
	require.Equal(r.T, language, block.Language, block.Text)
	r.blocks = r.blocks[1:]
	return strings.NewReplacer(r.names...).Replace(block.Text)
}

func (r *reader) saveSpec() {
	r.T.Helper()
	r.Write("sundown.yaml", r.next("yaml"))
}

// run runs the next block, which must ask nothing.
func (r *reader) run() operator.Result {
	r.T.Helper()
	return r.start(r.next("sh")).Wait()
}

// runAndApprove runs the next block, and answers its one question.
func (r *reader) runAndApprove(answer string) operator.Result {
	r.T.Helper()
	terminal := r.start(r.next("sh"))
	terminal.Await("To go ahead")
	terminal.TypeLine(answer)
	return terminal.Wait()
}

func (r *reader) start(script string) *operator.Terminal {
	r.T.Helper()
	return r.SpawnOnTerminal(exec.Command("/bin/sh", "-ec", "PATH=$0:$PATH\n"+script, r.bin))
}
