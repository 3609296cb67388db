package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"go.temporal.io/server/common/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// A log past this size becomes engine.log.1, replacing the one before.
const maxLogSize = 2 << 20

// journal is the engine's log of warnings and errors. It also catches the
// server's calls of Fatal, which would otherwise end the process, and is the
// only place where a full disk shows.
type journal struct {
	logger log.Logger
	dir    folder
	closed atomic.Bool
	fatal  atomic.Pointer[error]
	// room ends, with a *FullError as its cause, when the server complains and the disk is full.
	room    context.Context
	endRoom context.CancelCauseFunc
}

func newJournal(dir folder) *journal {
	j := &journal{dir: dir}
	j.room, j.endRoom = context.WithCancelCause(context.Background())
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	sink := zapcore.Lock(zapcore.AddSync(j))
	core := zapcore.NewCore(zapcore.NewJSONEncoder(format), sink, zapcore.WarnLevel)
	// Left alone, zap reports a full disk on the terminal.
	j.logger = log.NewZapLogger(zap.New(core, zap.WithFatalHook(j), zap.ErrorOutput(zapcore.AddSync(io.Discard))))
	return j
}

// Write opens the file anew for each of its rare lines, so that the holder and
// attached processes can share it and any of them can rotate it.
func (j *journal) Write(line []byte) (int, error) {
	if j.dir == inMemory || j.closed.Load() {
		return len(line), nil
	}
	if j.room.Err() == nil {
		if full := j.dir.checkRoom(); full != nil {
			j.endRoom(full)
		}
	}
	path := j.dir.path(logFile)
	if info, err := os.Stat(path); err == nil && info.Size()+int64(len(line)) > maxLogSize {
		if err := os.Rename(path, path+".1"); err != nil {
			return 0, err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, fileMode)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}

// Close drops whatever the server's last goroutines still have to say.
func (j *journal) Close() error {
	j.closed.Store(true)
	return nil
}

// OnWrite is called by zap after a fatal entry, in place of exiting.
func (j *journal) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := errors.New(entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	j.fatal.CompareAndSwap(nil, &err)
}

// firstFatal returns the first thing that the server found fatal, if any.
func (j *journal) firstFatal() error {
	if err := j.fatal.Load(); err != nil {
		return *err
	}
	return nil
}
