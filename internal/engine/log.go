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

// serverLog is the engine's log of warnings and errors. It also catches the
// server's calls of Fatal, which would otherwise end the process, and is the
// only place where a full disk shows.
type serverLog struct {
	logger log.Logger
	dir    folder
	closed atomic.Bool
	fatal  atomic.Pointer[error]
	// diskFull ends, with a *DiskFullError as its cause, when the server complains and the disk is full.
	diskFull    context.Context
	setDiskFull context.CancelCauseFunc
}

func newServerLog(dir folder) *serverLog {
	l := &serverLog{dir: dir}
	l.diskFull, l.setDiskFull = context.WithCancelCause(context.Background())
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	sink := zapcore.Lock(zapcore.AddSync(l))
	core := zapcore.NewCore(zapcore.NewJSONEncoder(format), sink, zapcore.WarnLevel)
	// Left alone, zap reports a full disk on the terminal.
	l.logger = log.NewZapLogger(zap.New(core, zap.WithFatalHook(l), zap.ErrorOutput(zapcore.AddSync(io.Discard))))
	return l
}

// Write opens the file anew for each of its rare lines, so that the holder and
// attached processes can share it and any of them can rotate it.
func (l *serverLog) Write(line []byte) (int, error) {
	if l.dir == inMemory || l.closed.Load() {
		return len(line), nil
	}
	if l.diskFull.Err() == nil {
		if full := l.dir.checkDiskSpace(); full != nil {
			l.setDiskFull(full)
		}
	}
	path := l.dir.path(logFile)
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
func (l *serverLog) Close() error {
	l.closed.Store(true)
	return nil
}

// OnWrite is called by zap after a fatal entry, in place of exiting.
func (l *serverLog) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := errors.New(entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	l.fatal.CompareAndSwap(nil, &err)
}

// firstFatal returns the first thing that the server found fatal, if any.
func (l *serverLog) firstFatal() error {
	if err := l.fatal.Load(); err != nil {
		return *err
	}
	return nil
}
