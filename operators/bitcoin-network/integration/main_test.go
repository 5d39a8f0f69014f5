// Package integration tests the operator against a real kube-apiserver, and real agent and node processes.
package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/testenv"
)

const chart = "bitcoin-network"

var (
	cluster *testenv.Cluster
	// programs is the folder that stands for the image.
	programs string
	// bitcoind, if set, is the Bitcoin Core that the conformance suite also runs on.
	bitcoind = os.Getenv("BITCOIND")
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if programs, err = os.MkdirTemp("", "bitcoin-programs"); err != nil {
		return err
	}
	defer os.RemoveAll(programs)
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", programs, "../cmd/bitcoin-agent", "github.com/btcsuite/btcd")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the node's programs: %w: %s", err, output)
	}
	if bitcoind != "" {
		path, err := exec.LookPath(bitcoind)
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err := errors.Join(err, os.Symlink(path, filepath.Join(programs, "bitcoind"))); err != nil {
			return fmt.Errorf("BITCOIND: %w", err)
		}
	}
	if cluster, err = testenv.Start([]string{chart}, bitcoinv1.AddToScheme); err != nil {
		return err
	}
	m.Run()
	return cluster.Environment.Stop()
}
