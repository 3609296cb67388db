package engine

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestHome(t *testing.T) {
	for _, c := range []struct{ sundown, xdg, want string }{
		{"/a", "/b", "/a"},
		{"", "/b", "/b/sundown"},
		{"", "relative", "/c/.local/state/sundown"},
		{"", "", "/c/.local/state/sundown"},
	} {
		t.Setenv("SUNDOWN_HOME", c.sundown)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		t.Setenv("HOME", "/c")
		home, err := Home()
		require.NoError(t, err)
		require.Equal(t, c.want, home)
	}
	t.Setenv("HOME", "")
	_, err := Home()
	require.ErrorContains(t, err, "set SUNDOWN_HOME")
}

func TestHistorySurvivesReopeningAndMovingAnOddlyNamedFolder(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "a b?mode=ro#c%41%'é")
	require.False(t, Exists(dir))
	require.NoDirExists(t, dir)

	e := open(t, Options{Dir: dir})
	stop := work(t, e)
	runJob(t, e)
	stop()
	require.NoError(t, e.Close())
	require.True(t, Exists(dir))
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	require.Len(t, entries, 1, "part of the name was read as a URI")

	e = open(t, Options{Dir: dir})
	stop = work(t, e)
	require.Equal(t, idle, queryRole(t, e))
	stop()
	require.NoError(t, e.Close())

	moved := filepath.Join(parent, "moved")
	require.NoError(t, os.Rename(dir, moved))
	ready(t, moved, idle)
	_, err = result(t, open(t, Options{Dir: moved}))
	require.NoError(t, err)
}

func TestDeletedFolderStartsAfresh(t *testing.T) {
	dir := privateDir(t)
	e := open(t, Options{Dir: dir})
	_, err := e.Client.ExecuteWorkflow(bounded(t), startOptions(), job, idle)
	require.NoError(t, err)
	require.NoError(t, e.Close())
	require.NoError(t, os.RemoveAll(dir))

	_, err = open(t, Options{Dir: dir}).Client.DescribeWorkflowExecution(bounded(t), workflowID, "")
	require.ErrorContains(t, err, "not found")
}

func TestLeftoversOfAnUnfinishedFirstStartAreReplaced(t *testing.T) {
	dir := privateDir(t)
	require.NoError(t, os.Mkdir(dir, folderMode))
	for _, name := range []string{databaseFile + ".new", databaseFile + "-wal", holderFile, caFile, certFile, keyFile + ".new"} {
		require.NoError(t, os.WriteFile(folder(dir).path(name), []byte("cut sho"), fileMode))
	}
	require.False(t, Exists(dir))
	e := open(t, Options{Dir: dir})
	work(t, e)
	runJob(t, e)
}

func TestFirstStartCanBeKilledAtAnyStage(t *testing.T) {
	for _, stage := range []string{lockFile, caFile, databaseFile + ".new", databaseFile, databaseFile + "-wal", logFile} {
		t.Run(stage, func(t *testing.T) {
			dir := privateDir(t)
			first := spawn(t, dir, idle)
			require.Eventually(t, func() bool {
				_, err := os.Stat(folder(dir).path(stage))
				return err == nil || stage == databaseFile+".new" && Exists(dir)
			}, patience, time.Millisecond)
			first.kill()
			e := open(t, Options{Dir: dir})
			work(t, e)
			runJob(t, e)
		})
	}
}

func TestAnotherSchemaVersionIsRefused(t *testing.T) {
	dir := privateDir(t)
	ready(t, dir, idle).kill()
	db, err := sql.Open(driver, folder(dir).path(databaseFile))
	require.NoError(t, err)
	_, err = db.Exec("UPDATE sundown SET schema_version = '0.1/0.1'")
	require.NoError(t, err)
	require.NoError(t, db.Close())

	_, err = Open(bounded(t), Options{Dir: dir})
	require.ErrorContains(t, err, `has schema version "0.1/0.1", and this sundown needs "`+schemaVersion)
}

func TestADatabaseOfANewerSundownIsRefusedAndUntouched(t *testing.T) {
	newer, dir := privateDir(t), privateDir(t)
	ready(t, newer, idle).kill()
	db, err := sql.Open(driver, folder(newer).path(databaseFile))
	require.NoError(t, err)
	defer db.Close()
	var stamped int
	require.NoError(t, db.QueryRow("PRAGMA user_version").Scan(&stamped))
	require.Equal(t, format, stamped)
	_, err = db.Exec(fmt.Sprintf("PRAGMA user_version = %d; ALTER TABLE sundown RENAME TO other", format+1))
	require.NoError(t, err)
	// A copy of the open database has its last writes in the log, as a server leaves it.
	require.NoError(t, os.Mkdir(dir, folderMode))
	require.NoError(t, os.CopyFS(dir, os.DirFS(newer)))

	_, err = Open(bounded(t), Options{Dir: dir})
	require.ErrorContains(t, err, "written by a newer sundown")
	for _, file := range []string{databaseFile, databaseFile + "-wal"} {
		before, beforeErr := os.ReadFile(folder(newer).path(file))
		after, afterErr := os.ReadFile(folder(dir).path(file))
		require.NoError(t, errors.Join(beforeErr, afterErr))
		require.True(t, bytes.Equal(before, after), "%s has changed", file)
	}
}

func TestDamagedDatabaseIsRefusedAndKept(t *testing.T) {
	dir := privateDir(t)
	path, content := folder(dir).path(databaseFile), strings.Repeat("not SQLite", 100)
	require.NoError(t, os.Mkdir(dir, folderMode))
	require.NoError(t, os.WriteFile(path, []byte(content), fileMode))
	_, err := Open(bounded(t), Options{Dir: dir})
	require.ErrorContains(t, err, "moving its folder away starts afresh")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, content, string(kept))
}

func TestFullDiskIsAnErrorAndDoesNoHarm(t *testing.T) {
	dir := privateDir(t)
	for _, start := range []string{"first", "later"} {
		full := spawn(t, dir, onFullDisk)
		require.Regexp(t, "^error: .*disk", full.line(), start)
		full.kill()
		ready(t, dir, idle).kill()
	}
}

func TestADiskCheckRemovesWhatAnInterruptedOneLeft(t *testing.T) {
	dir := folder(t.TempDir())
	require.NoError(t, os.WriteFile(dir.path(trialFile), []byte("cut short"), fileMode))
	require.NoError(t, dir.checkDiskSpace())
	entries, err := os.ReadDir(string(dir))
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestEngineInMemoryLeavesNothingAfterAKill(t *testing.T) {
	scratch := t.TempDir()
	t.Chdir(scratch)
	ready(t, "", inActivity, "TMPDIR="+scratch, "HOME="+scratch, "SUNDOWN_HOME="+scratch).kill()
	entries, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func TestLogIsBounded(t *testing.T) {
	dir := folder(t.TempDir())
	log := newServerLog(dir)
	for range 40 {
		log.logger.Warn(strings.Repeat("x", maxLogSize/10))
	}
	log.logger.Warn("the last word")

	entries, err := os.ReadDir(string(dir))
	require.NoError(t, err)
	require.Len(t, entries, 2)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		require.LessOrEqual(t, info.Size(), int64(maxLogSize))
	}
	newest, err := os.ReadFile(dir.path(logFile))
	require.NoError(t, err)
	require.Contains(t, string(newest), "the last word")
}
