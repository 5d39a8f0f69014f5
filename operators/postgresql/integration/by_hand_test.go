package integration

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/pgtest"
)

// restoreByHand runs the commands in the manual on a copy of a history, and returns the answer to a query.
func (f *fixture) restoreByHand(t *testing.T, major int, history, backups, database, query string) string {
	manual, err := os.ReadFile(testenv.RepositoryPath("docs", "archive-format.md"))
	testenv.Must(t, err)
	_, script, _ := strings.Cut(string(manual), "```sh\n")
	script, _, _ = strings.Cut(script, "```")
	directory := pgtest.Directory(t)
	for _, key := range f.objects(history + "/") {
		content, err := f.folder().ReadAll(t.Context(), key)
		testenv.Must(t, errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Join(directory, key)), 0o700), os.WriteFile(filepath.Join(directory, key), content, 0o600)))
	}
	testenv.Must(t, filepath.WalkDir(directory, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, pgtest.Own(path)) }))
	shell := pgtest.Command(pgtest.Bin(t, major), "/bin/sh", "-ec", "{\n"+script+`
		pg_ctl start -D data -l log -o "-h '' -k $PWD"
		trap 'pg_ctl stop -D data -m immediate >&2' EXIT
		pg_isready -h "$PWD" || for try in $(seq 300); do pg_isready -qh "$PWD" && break; sleep 0.2; done
		} >&2; psql -XAtq -h "$PWD" -U postgres "$0" -c "$1"`, database, query)
	var complaints strings.Builder
	shell.Dir, shell.Env, shell.Stderr = filepath.Join(directory, history), append(shell.Env, "BACKUPS="+backups), &complaints
	output, err := shell.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	return strings.TrimSpace(string(output))
}
