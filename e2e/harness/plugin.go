package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Kubectl runs the real kubectl on the development cluster, with the checkout's plugin on its PATH.
type Kubectl struct{ folder string }

// BuildPlugin builds the plugin, and the link through which kubectl completes its arguments.
func BuildPlugin(tb testing.TB, version string) Kubectl {
	tb.Helper()
	folder := tb.TempDir()
	build := exec.Command("go", "build", "-ldflags", "-s -w -X main.version="+version, "-o", filepath.Join(folder, "kubectl-windlass"), ".")
	build.Dir = RepositoryPath(tb, "tools", "kubectl-windlass")
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("building the plugin: %v\n%s", err, output)
	}
	if err := os.Symlink("kubectl-windlass", filepath.Join(folder, "kubectl_complete-windlass")); err != nil {
		tb.Fatal(err)
	}
	return Kubectl{folder}
}

// Install puts another plugin on the PATH, as kubectl-<name>.
func (k Kubectl) Install(s *Scope, name, program string) {
	s.Helper()
	program, err := filepath.Abs(program)
	s.Must(err)
	s.Must(os.Symlink(program, filepath.Join(k.folder, "kubectl-"+name)))
}

// Command returns kubectl with the arguments, in the scope's namespace. It is killed when the step ends.
func (k Kubectl) Command(s *Scope, args ...string) *exec.Cmd {
	// kubectl looks a plugin up by the words before the first flag.
	at := 1
	if args[0] == "__complete" {
		at = 2
	}
	command := exec.CommandContext(s.Context(), "kubectl",
		slices.Concat(args[:at], []string{"--context=kind-" + DevelopmentCluster, "--namespace=" + s.Namespace}, args[at:])...)
	command.Env = append(os.Environ(), "PATH="+k.folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	return command
}

// Ran is how a program ended.
type Ran struct {
	Stdout, Stderr string
	Code           int
}

// Try runs kubectl to its end, with the input.
func (k Kubectl) Try(s *Scope, input string, args ...string) Ran {
	s.Helper()
	var stdout, stderr bytes.Buffer
	command := k.Command(s, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		s.Must(err)
	}
	return Ran{strings.TrimSpace(stdout.String()), stderr.String(), command.ProcessState.ExitCode()}
}

// Run returns the trimmed output of a kubectl that must succeed.
func (k Kubectl) Run(s *Scope, args ...string) string {
	s.Helper()
	ran := k.Try(s, "", args...)
	if ran.Code != 0 {
		s.Fatalf("kubectl %s ended with %d:\n%s\n%s", strings.Join(args, " "), ran.Code, ran.Stdout, ran.Stderr)
	}
	return ran.Stdout
}

// Plugin is Run for kubectl windlass.
func (k Kubectl) Plugin(s *Scope, args ...string) string {
	s.Helper()
	return k.Run(s, append([]string{"windlass"}, args...)...)
}

// Stream starts a command of the plugin that writes JSON until it is interrupted. stop expects it to end well.
func (k Kubectl) Stream(s *Scope, args ...string) (output *json.Decoder, stop func()) {
	s.Helper()
	command := k.Command(s, slices.Concat([]string{"windlass"}, args, []string{"--output=json"})...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.StdoutPipe()
	s.Must(errors.Join(err, command.Start()))
	// A test that waits for output which never comes would otherwise hang.
	deadline := time.AfterFunc(Patience, func() { _ = command.Process.Kill() })
	return json.NewDecoder(stdout), func() {
		s.Helper()
		defer deadline.Stop()
		s.Must(command.Process.Signal(syscall.SIGINT))
		_, _ = io.Copy(io.Discard, stdout)
		if err := command.Wait(); err != nil {
			s.Fatalf("kubectl windlass %s: %v\n%s", strings.Join(args, " "), err, &stderr)
		}
	}
}
