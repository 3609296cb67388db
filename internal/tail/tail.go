// Package tail keeps the end of a program's output.
package tail

import "sync"

// Buffer keeps the last Limit bytes that were written to it. It is safe for concurrent use.
type Buffer struct {
	Limit int

	mu  sync.Mutex
	end []byte
}

func (b *Buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.end = append(b.end, data...)
	b.end = b.end[max(len(b.end)-b.Limit, 0):]
	return len(data), nil
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.end)
}
