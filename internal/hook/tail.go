package hook

import (
	"strings"
	"sync"
)

// tail keeps the end of what is written to it.
type tail struct {
	mu  sync.Mutex
	end []byte
}

func (t *tail) Write(data []byte) (int, error) {
	// Far more than is shown, so that a secret near the end is whole when it is looked for.
	const kept = 64 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, data...)
	t.end = t.end[max(len(t.end)-kept, 0):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.end)
}

// lastLines is short, since it goes into history and the report.
func lastLines(output string) string {
	const mostLines, mostBytes = 10, 1000
	lines := strings.FieldsFunc(output, func(c rune) bool { return c == '\n' || c == '\r' })
	text := strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")
	return strings.ToValidUTF8(text[max(len(text)-mostBytes, 0):], "")
}
