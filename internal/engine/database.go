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
	"go.temporal.io/server/schema"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
)

const (
	// format rises with each release that stores what the one before could not read:
	// another schema, a new key in a payload, or a new branch of a workflow.
	format = 1
	// The server neither migrates a SQLite file nor checks its version.
	schemaVersion = sqliteschema.Version + "/" + sqliteschema.VisibilityVersion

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
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createFile(ctx, path); err != nil {
			return nil, fmt.Errorf("create database %q: %w", path, err)
		}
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
	draft := path + ".new"
	if err := os.WriteFile(draft, nil, fileMode); err != nil {
		return err
	}
	conn, err := sql.Open(driver, "file:"+uriPath(draft)+"?_pragma=journal_mode=memory")
	if err != nil {
		return err
	}
	if err := errors.Join(createSchema(ctx, conn, uuid.NewString()), conn.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// createSchema uses one transaction; the server's SetupSchema syncs the disk
// after every statement.
func createSchema(ctx context.Context, conn *sql.DB, id string) error {
	temporal, temporalErr := fs.ReadFile(schema.Assets(), "sqlite/v3/temporal/schema.sql")
	visibility, visibilityErr := fs.ReadFile(schema.Assets(), "sqlite/v3/visibility/schema.sql")
	if err := errors.Join(temporalErr, visibilityErr); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, fmt.Sprintf(`BEGIN;
		%s
		%s
		CREATE TABLE sundown (id TEXT NOT NULL, schema_version TEXT NOT NULL);
		INSERT INTO sundown VALUES (?, ?);
		PRAGMA user_version = %d;
		COMMIT;`, temporal, visibility, format), id, schemaVersion)
	return err
}

// checkVersion returns the id of a database that this server can use.
func checkVersion(ctx context.Context, conn *sql.DB, dir folder) (string, error) {
	// The format is in the file's header, since a later release may lay its tables out otherwise.
	var stored int
	err := conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&stored)
	if err == nil && stored > format {
		return "", fmt.Errorf("database %q was written by a newer sundown (format %d, and this one reads up to %d): upgrade this one; nothing was changed",
			dir.path(databaseFile), stored, format)
	}
	var id, version string
	if err == nil {
		err = conn.QueryRowContext(ctx, "SELECT id, schema_version FROM sundown").Scan(&id, &version)
	}
	if err != nil {
		return "", fmt.Errorf("read database %q: %w; if it is damaged, move its folder away to start afresh", dir.path(databaseFile), err)
	}
	if version != schemaVersion {
		return "", fmt.Errorf("database %q has schema version %q, and this sundown needs %q: finish its run with the sundown that began it, or move its folder away to start afresh",
			dir.path(databaseFile), version, schemaVersion)
	}
	return id, nil
}

func (db *database) ensureNamespace() error {
	namespace, err := sqliteschema.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqliteschema.CreateNamespaces(&db.config, namespace)
}
