package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	retention = 90 * 24 * time.Hour
	driver    = "sqlite" // registered by the server's plugin
)

// database is a SQLite database with the server's schema and namespace in it.
type database struct {
	// This connection keeps a database in memory alive: the server drops its
	// own whenever a statement is interrupted.
	*sql.DB
	id     string // random, and fixed when the database is created
	config config.SQL
}

func openDatabase(ctx context.Context, dir folder) (db *database, err error) {
	if dir == inMemory {
		db, err = openMemory(ctx)
	} else {
		db, err = openFile(ctx, dir)
	}
	if err != nil {
		return nil, err
	}
	if err := db.ensureNamespace(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func openMemory(ctx context.Context) (*database, error) {
	id := uuid.NewString()
	conn, err := sql.Open(driver, "file:/"+id+"?vfs=memdb")
	if err != nil {
		return nil, err
	}
	if err := createSchema(context.WithoutCancel(ctx), conn, id); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &database{conn, id, serverSQL("/"+id, map[string]string{"vfs": "memdb", "temp_store": "memory"})}, nil
}

func openFile(ctx context.Context, dir folder) (*database, error) {
	path := dir.path(databaseFile)
	if !Exists(string(dir)) {
		if err := createFile(ctx, path); err != nil {
			return nil, fmt.Errorf("create database %q: %w", path, err)
		}
	} else if err := refuseEmpty(path); err != nil {
		return nil, err
	} else if err := refuseNewer(ctx, path); err != nil {
		return nil, err
	}
	conn, err := sql.Open(driver, "file:"+uriPath(path)+"?mode=rw&_pragma=busy_timeout=10000")
	if err != nil {
		return nil, err
	}
	id, err := checkVersion(ctx, conn, dir)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &database{conn, id, serverSQL(uriPath(path), map[string]string{
		"mode": "rw", "journal_mode": "wal", "synchronous": "full", "busy_timeout": "10000",
		// The server pools connections by their settings and never closes one.
		// SQLite ignores this pragma, which keeps a new database from being
		// served the connection of a deleted one at the same path.
		"sundown_database": "'" + id + "'",
	})}, nil
}

func serverSQL(name string, attributes map[string]string) config.SQL {
	return config.SQL{PluginName: sqlite.PluginName, DatabaseName: name, ConnectAttributes: attributes}
}

// uriPath escapes a path for a file: URI, which the server does not do.
func uriPath(path string) string { return (&url.URL{Path: path}).EscapedPath() }

// createFile builds the database under another name, so that one which exists is whole.
func createFile(ctx context.Context, path string) error {
	for _, orphan := range []string{path + "-wal", path + "-shm", path + "-journal"} {
		if err := os.Remove(orphan); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// SQLite would make the file 0644. Its other files copy this one's mode.
	temporary := path + ".new"
	if err := os.WriteFile(temporary, nil, fileMode); err != nil {
		return err
	}
	conn, err := sql.Open(driver, "file:"+uriPath(temporary)+"?_pragma=journal_mode=memory")
	if err != nil {
		return err
	}
	if err := errors.Join(createSchema(ctx, conn, uuid.NewString()), conn.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func (db *database) ensureNamespace() error {
	namespace, err := sqliteschema.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqliteschema.CreateNamespaces(&db.config, namespace)
}
