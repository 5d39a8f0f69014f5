// Package upgrade is what runs in the pods of a major upgrade: one image exports its programs, and the other uses them.
package upgrade

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"windlass.dev/operators/postgresql/internal/agent"
	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/postgres"
)

// maxAttempts ends an upgrade that keeps being killed, as for lack of memory.
const maxAttempts = 3

// Export copies this image's PostgreSQL under a directory, in the same layout, by which it finds its parts.
func Export(ctx context.Context, to string) error {
	directories, err := postgres.ProgramDirectories(ctx)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	for _, directory := range directories {
		if err := os.CopyFS(filepath.Join(to, directory), os.DirFS(directory)); err != nil {
			return err
		}
	}
	return os.Symlink(filepath.Join(to, directories[0]), filepath.Join(to, "programs"))
}

// Run checks the two versions' programs and, given a volume, upgrades its data. It writes a contract.UpgradeResult
// to the result file, and returns an error only if it has to be run again.
func Run(ctx context.Context, args []string) error {
	var u upgrade
	flags := flag.NewFlagSet("upgrade", flag.ExitOnError)
	flags.IntVar(&u.to, "to", 0, "the new major version")
	flags.StringVar(&u.exported, "old", "", "directory that the old image exported its programs to")
	flags.StringVar(&u.volume, "volume", "", "directory of the persistent volume; without one, only the programs are checked")
	flags.StringVar(&u.runDir, "run-dir", "", "directory for sockets and configuration")
	resultFile := flags.String("result", "/dev/termination-log", "file for the result")
	_ = flags.Parse(args) // It exits on an error.
	result, err := u.run(ctx)
	if err != nil {
		return err
	}
	result.Failure = fmt.Sprintf("%.800s", result.Failure) // The kubelet keeps 4 KiB.
	return os.WriteFile(*resultFile, contract.Encode(result), 0o600)
}

type upgrade struct {
	to                       int
	exported, volume, runDir string
}

func (u upgrade) run(ctx context.Context) (result contract.UpgradeResult, err error) {
	server, err := u.checkPrograms(ctx)
	if u.volume == "" {
		if err != nil {
			result.Failure = err.Error()
		}
		return result, nil
	} else if err != nil {
		return result, err
	}
	volume, err := agent.LockVolume(ctx, u.volume)
	if err != nil {
		return result, err
	}
	defer volume.Close()
	if err := server.SettleUpgrade(); err != nil {
		return result, err
	}
	failure := u.attempt(ctx, server)
	if err := cmp.Or(ctx.Err(), server.SettleUpgrade()); err != nil {
		return result, err
	}
	if major, _ := server.DataMajor(); major != server.Major() {
		return contract.UpgradeResult{Failure: fmt.Sprint(failure)}, nil
	}
	control, err := server.Control(ctx)
	return contract.UpgradeResult{SystemID: control.SystemID}, err
}

func (u upgrade) oldPrograms() string { return filepath.Join(u.exported, "programs") }

func (u upgrade) checkPrograms(ctx context.Context) (*postgres.Server, error) {
	server, err := postgres.NewServer(ctx, postgres.Layout{DataDir: filepath.Join(u.volume, "data"), RunDir: u.runDir, Port: contract.PostgresPort})
	if err != nil {
		return nil, err
	}
	if server.Major() != strconv.Itoa(u.to) {
		return nil, fmt.Errorf("the image has PostgreSQL %s; set spec.image to one of %d, or remove it", server.Major(), u.to)
	}
	if _, err := postgres.MajorOf(ctx, filepath.Join(u.oldPrograms(), "postgres")); err != nil {
		return nil, fmt.Errorf("the old programs do not run in the new image; choose one of the same distribution: %w", err)
	}
	return server, nil
}

func (u upgrade) attempt(ctx context.Context, server *postgres.Server) error {
	if major, err := server.DataMajor(); err != nil || major == server.Major() {
		return err
	}
	// The pod's scratch directory outlasts a restart of its container.
	attempts, _ := os.ReadFile(filepath.Join(u.runDir, "attempts"))
	if len(attempts) >= maxAttempts {
		return errors.New("it was killed three times; see the memory limit")
	}
	var settings contract.Settings
	err := errors.Join(os.WriteFile(filepath.Join(u.runDir, "attempts"), append(attempts, '.'), 0o600),
		json.Unmarshal([]byte(os.Getenv(contract.SettingsVariable)), &settings))
	if err != nil {
		return err
	}
	return server.Upgrade(ctx, u.oldPrograms(), settings)
}
