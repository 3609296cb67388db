package daemon

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// Output is a command's stdout. It remembers a write that failed, so that the command can finish its work and then report it.
type Output struct {
	*os.File
	err error
}

// NewOutput wraps stdout. From then on a closed pipe, on stderr too, no longer kills the process.
func NewOutput(stdout *os.File) *Output {
	// Unlike signal.Ignore, this is not passed on to Terraform and the hooks.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return &Output{File: stdout}
}

func (o *Output) Write(data []byte) (int, error) {
	n, err := o.File.Write(data)
	if err != nil {
		o.err = fmt.Errorf("the output could not be written: %w", err)
	}
	return n, err
}

// Err is nil if all that was written has arrived.
func (o *Output) Err() error { return o.err }

// WriteString takes the place of the file's own, which would bypass Write.
func (o *Output) WriteString(text string) (int, error) { return o.Write([]byte(text)) }
