// Package integration runs the operator and real agents with real PostgreSQL, against a real API server.
package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/operators/postgresql/internal/s3test"
)

var (
	cluster *testenv.Cluster
	store   *s3test.Server
	// agentProgram is outside the test's own directory, which PostgreSQL's user may be unable to read.
	agentProgram string
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	directory, err := os.MkdirTemp("/tmp", "agent")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	agentProgram = filepath.Join(directory, "postgresql-agent")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", directory, "../cmd/postgresql-agent", "../cmd/postgresql-archiver").CombinedOutput(); err != nil {
		return fmt.Errorf("building the agent: %w\n%s", err, output)
	}
	if err := os.Chmod(directory, 0o755); err != nil {
		return err
	}
	if cluster, err = testenv.Start([]string{"postgresql"}, databasev1.AddToScheme); err != nil {
		return err
	}
	if store, err = s3test.Start(); err != nil {
		return errors.Join(err, cluster.Environment.Stop())
	}
	defer store.Stop()
	m.Run()
	return cluster.Environment.Stop()
}
