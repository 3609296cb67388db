package engine

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.temporal.io/server/schema"
	sqliteschema "go.temporal.io/server/schema/sqlite"

	"github.com/sundown/sundown/internal/prose"
)

const (
	// format rises with each release that stores what the one before could not read:
	// another schema, a new key in a payload, or a new branch of a workflow.
	format = 2
	// The server neither migrates a SQLite file nor checks its version.
	schemaVersion = sqliteschema.Version + "/" + sqliteschema.VisibilityVersion
)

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

// refuseNewer reads the format from the file's header, since a later release may lay its tables out otherwise.
// Its connection is read-only: closing any other would fold SQLite's log into the file.
func refuseNewer(ctx context.Context, path string) error {
	conn, err := sql.Open(driver, "file:"+uriPath(path)+"?mode=ro&_pragma=busy_timeout=10000")
	if err != nil {
		return err
	}
	defer conn.Close()
	var stored int
	_ = conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&stored) // checkVersion explains a file that cannot be read
	if stored > format {
		return fmt.Errorf("database %q was written by a newer sundown (format %d, and this one reads up to %d): upgrade this one; nothing was changed", path, stored, format)
	}
	return nil
}

// checkVersion returns the id of a database that this server can use.
func checkVersion(ctx context.Context, conn *sql.DB, dir folder) (string, error) {
	var id, version string
	if err := conn.QueryRowContext(ctx, "SELECT id, schema_version FROM sundown").Scan(&id, &version); err != nil {
		return "", unreadable(dir.path(databaseFile), err)
	}
	if version != schemaVersion {
		return "", fmt.Errorf("database %q has schema version %q, and this sundown needs %q: finish its run with the sundown that began it, or move its folder away to start afresh",
			dir.path(databaseFile), version, schemaVersion)
	}
	// The server would take a damaged page for a transient error, or for a run that is not there.
	var result string
	err := conn.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&result)
	if err == nil && result != "ok" {
		err = errors.New(prose.OneLine(result))
	}
	if err != nil {
		return "", unreadable(dir.path(databaseFile), err)
	}
	// Raising the format shuts older releases out of a database in which this one is about to store runs.
	var stored int
	if err = conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&stored); err == nil && stored < format {
		_, err = conn.ExecContext(ctx, fmt.Sprint("PRAGMA user_version = ", format))
	}
	return id, err
}

// refuseEmpty keeps SQLite from taking a file without a header for a new database, and deleting the log beside it.
func refuseEmpty(path string) error {
	const header = 100
	info, err := os.Stat(path)
	if err == nil && info.Size() < header {
		err = fmt.Errorf("it has only %d bytes", info.Size())
	}
	if err != nil {
		return unreadable(path, err)
	}
	return nil
}

func unreadable(path string, cause error) error {
	return fmt.Errorf("database %q is damaged or cannot be read: %w; check its permissions, or restore it; "+
		"moving its folder away starts afresh, and forgets any unfinished run", path, cause)
}
