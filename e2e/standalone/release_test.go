package standalone

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"windlass.dev/e2e/harness"
)

// No other build has this version or registry, so whatever runs came from the packages.
const (
	version  = "0.0.1-standalone"
	registry = "registry.test/windlass"
)

// release is a folder of packages outside the checkout, and the cluster that they go into.
type release struct {
	folder, kubeconfig string
}

// build makes this machine's packages. The manifests take PostgreSQL's images from the registry too.
func (r release) build(t *testing.T) error {
	command := exec.CommandContext(t.Context(), harness.RepositoryPath(t, "tools", "dist"), version, registry, "--set", "registry="+registry)
	command.Env = append(os.Environ(), "WINDLASS_DIST="+r.folder, "ARCH="+runtime.GOARCH, "PLUGIN_OS="+runtime.GOOS)
	_, err := output(command)
	return err
}

// run runs a program in the release's folder, with its plugin on PATH, and returns the output.
func (r release) run(tb testing.TB, program string, arguments ...string) string {
	tb.Helper()
	printed, err := r.try(tb, program, arguments...)
	must(tb, err)
	return printed
}

func (r release) try(tb testing.TB, program string, arguments ...string) (string, error) {
	command := exec.CommandContext(tb.Context(), program, arguments...)
	command.Dir = r.folder
	command.Env = append(os.Environ(), "KUBECONFIG="+r.kubeconfig, "PATH="+filepath.Join(r.folder, "plugin")+":"+os.Getenv("PATH"))
	return output(command)
}

func output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", command, err, printed, &stderr)
	}
	return strings.TrimSpace(string(printed)), nil
}

func (r release) glob(tb testing.TB, pattern string) []string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(r.folder, pattern))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("the packages have no %s: %v", pattern, err)
	}
	return paths
}

func chartOf(component string) string { return "charts/" + component + "-" + version + ".tgz" }

func (r release) assertChecksums(t *testing.T) {
	t.Helper()
	checker := []string{"sha256sum", "-c", "SHA256SUMS"}
	if runtime.GOOS == "darwin" {
		checker = []string{"shasum", "-a", "256", "-c", "SHA256SUMS"}
	}
	checked := r.run(t, checker[0], checker[1:]...)
	for file := range strings.FieldsSeq(r.run(t, "find", ".", "-type", "f", "!", "-name", "SHA256SUMS")) {
		if !strings.Contains(checked, filepath.Clean(file)+": OK") {
			t.Errorf("%s has no checksum", file)
		}
	}
}

func (r release) assertChartsHoldNoTests(t *testing.T) {
	t.Helper()
	for _, chart := range r.glob(t, "charts/*.tgz") {
		if files := r.run(t, "tar", "-tzf", chart); strings.Contains(files, "_test.") {
			t.Errorf("%s holds tests:\n%s", chart, files)
		}
	}
}

func TestBadReleaseSettingsAreRefused(t *testing.T) {
	for _, setting := range []string{"VERSION=1.2", "VERSION=latest", "VERSION=1.2.3+4", "VERSION=01.2.3", "REGISTRY=https://r.test", "ARCH=mips"} {
		name, _, _ := strings.Cut(setting, "=")
		_, err := output(exec.CommandContext(t.Context(), "make", "-C", harness.RepositoryPath(t), "dist", setting))
		if err == nil || !strings.Contains(err.Error(), "error: "+name+" is") {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}
