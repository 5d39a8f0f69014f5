// Package integration tests the explorer behind a real kube-apiserver, with real kubectl, agents and nodes.
package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/testenv"
)

var (
	cluster *testenv.Cluster
	// folder holds btcd, and the certificates of the aggregation layer.
	folder string
	// frontProxy signs the certificate with which the API server calls the explorer, whose name is proxyName.
	frontProxy pki.Authority
	// bitcoind, if set, is the Bitcoin Core that node 1 of each network runs.
	bitcoind = os.Getenv("BITCOIND")
)

const proxyName = "front-proxy-client"

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if folder, err = os.MkdirTemp("", "explorer"); err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	// The operator's module is the one that pins btcd.
	build := exec.Command("go", "-C", "../..", "build", "-ldflags=-s -w", "-o", folder, "github.com/btcsuite/btcd")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building btcd: %w: %s", err, output)
	}
	flags, err := aggregationFlags()
	if err != nil {
		return err
	}
	cluster, err = testenv.StartWithFlags(flags, []string{"bitcoin-network"}, bitcoinv1.AddToScheme, explorerv1.AddToScheme, apiregistrationv1.AddToScheme)
	if err != nil {
		return err
	}
	m.Run()
	return cluster.Environment.Stop()
}

// aggregationFlags are those that kubeadm sets.
func aggregationFlags() (flags map[string]string, err error) {
	if frontProxy, err = pki.EnsureAuthority(pki.Pair{}, "front-proxy", time.Now()); err != nil {
		return nil, err
	}
	proxy, err := frontProxy.EnsureLeaf(pki.Pair{}, pki.Identity{CommonName: proxyName}, time.Now())
	flags = map[string]string{
		"requestheader-allowed-names": proxyName, "requestheader-username-headers": "X-Remote-User",
		"requestheader-group-headers": "X-Remote-Group", "requestheader-extra-headers-prefix": "X-Remote-Extra-",
	}
	for flag, content := range map[string][]byte{
		"requestheader-client-ca-file": frontProxy.Cert, "proxy-client-cert-file": proxy.Cert, "proxy-client-key-file": proxy.Key,
	} {
		flags[flag] = filepath.Join(folder, flag)
		err = errors.Join(err, os.WriteFile(flags[flag], content, 0o600))
	}
	return flags, err
}
