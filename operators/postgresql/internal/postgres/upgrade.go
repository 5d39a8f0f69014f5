package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"windlass.dev/operators/postgresql/internal/contract"
)

// ProgramDirectories returns where the PostgreSQL on the PATH keeps its programs, its libraries and its scripts.
func ProgramDirectories(ctx context.Context) ([]string, error) {
	output, err := run(ctx, "pg_config", "--bindir", "--pkglibdir", "--sharedir")
	return strings.Split(strings.TrimSpace(output), "\n"), err
}

// MajorOf returns the major version of a postgres program.
func MajorOf(ctx context.Context, program string) (major int, err error) {
	version, err := run(ctx, program, "--version")
	if err == nil {
		_, err = fmt.Sscanf(version, "postgres (PostgreSQL) %d", &major)
	}
	return major, err
}

// DataMajor returns the major version of the data.
func (l Layout) DataMajor() (string, error) {
	content, err := os.ReadFile(filepath.Join(l.DataDir, "PG_VERSION"))
	return strings.TrimSpace(string(content)), err
}

func (l Layout) upgradeDirs() (fresh, old string) {
	return l.DataDir + ".upgrade", l.DataDir + ".upgraded"
}

// SettleUpgrade finishes an upgrade that got as far as moving the old data away, and undoes any other.
// The two share their files, which is harmless until the new server runs.
func (l Layout) SettleUpgrade() error {
	fresh, old := l.upgradeDirs()
	if _, err := os.Stat(old); err == nil {
		if !l.HasData() {
			if err := errors.Join(os.Rename(fresh, l.DataDir), syncPath(filepath.Dir(old))); err != nil {
				return err
			}
		}
		return os.RemoveAll(old)
	}
	control := filepath.Join(l.DataDir, "global", "pg_control")
	if err := os.Rename(control+".old", control); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(fresh)
}

// Upgrade makes the data that of this server's version, with pg_upgrade and hard links. SettleUpgrade must follow.
func (s *Server) Upgrade(ctx context.Context, oldPrograms string, settings contract.Settings) error {
	if s.IsStandby() {
		return errors.New("a failover was under way when the server stopped")
	}
	freshDir, oldDir := s.upgradeDirs()
	fresh, err := NewServer(ctx, Layout{DataDir: freshDir, RunDir: s.runFile("new"), Port: s.Port})
	if err == nil {
		err = initdb(ctx, freshDir)
	}
	if err != nil {
		return err
	}
	if err := fresh.SetParameters(ctx, settings.Parameters, nil, settings.VolumeBytes); err != nil {
		return fmt.Errorf("PostgreSQL %s refuses spec.parameters: %w", s.major, err)
	}
	s.config.parameters, s.config.volumeBytes = fresh.config.parameters, settings.VolumeBytes
	for _, server := range []*Server{s, fresh} {
		// GMT needs no zone files, which the old programs may look for where the new image has none.
		server.config.role = role{private: map[string]string{
			"listen_addresses": "", "ssl": "off", "max_slot_wal_keep_size": "-1", "timezone": "GMT", "log_timezone": "GMT",
		}}
		if _, err := server.writeConfiguration(ctx); err != nil {
			return err
		}
	}
	option := func(server *Server) string { return "--config-file=" + server.runFile(configFile) }
	// This recovers from a stop that was not clean, and ends at once for lack of input.
	err = errors.Join(os.Chmod(s.DataDir, 0o700), os.RemoveAll(filepath.Join(s.DataDir, "postmaster.pid")))
	if _, singleErr := run(ctx, filepath.Join(oldPrograms, "postgres"), "--single", "-D", s.DataDir, option(s), "template1"); cmp.Or(err, singleErr) != nil {
		return cmp.Or(err, singleErr)
	}
	// pg_upgrade makes all its checks before it touches anything.
	var said strings.Builder
	err = Run(ctx, Streams{Output: &said, Directory: s.RunDir}, "pg_upgrade", "--link", "--no-sync", "--username=postgres", "--socketdir", s.RunDir,
		"--jobs", fmt.Sprint(runtime.GOMAXPROCS(0)), "--old-bindir", oldPrograms, "--old-datadir", s.DataDir, "--old-options", option(s),
		"--new-datadir", freshDir, "--new-options", option(fresh))
	if _, _ = os.Stderr.WriteString(said.String()); err != nil {
		return upgradeFailure(err, said.String(), freshDir)
	}
	if err := syncTree(freshDir); err != nil {
		return err
	}
	return os.Rename(s.DataDir, oldDir)
}

// upgradeFailure quotes the check that failed, and the report that it wrote, which is about to be deleted.
func upgradeFailure(err error, said, freshDir string) error {
	var complaint []string
	for line := range strings.Lines(said) {
		if line = strings.TrimSpace(line); strings.HasSuffix(line, " ok") {
			complaint = nil
		} else if !strings.Contains(line, "pg_upgrade_output.d") && line != "Failure, exiting" {
			complaint = append(complaint, strings.Fields(line)...)
		}
	}
	reports, _ := filepath.Glob(filepath.Join(freshDir, "pg_upgrade_output.d", "*", "*.txt"))
	logs, _ := filepath.Glob(filepath.Join(freshDir, "pg_upgrade_output.d", "*", "log", "*.log"))
	for _, path := range append(reports, logs...) {
		content, _ := os.ReadFile(path) // The complaint alone still says something.
		for line := range strings.Lines(string(content)) {
			if strings.HasSuffix(path, ".txt") || strings.Contains(line, "ERROR:") || strings.Contains(line, "FATAL:") {
				complaint = append(complaint, strings.Fields(line)...)
			}
		}
	}
	if len(complaint) == 0 {
		return err
	}
	return errors.New(strings.Join(complaint, " "))
}
