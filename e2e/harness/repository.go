package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// RepositoryPath returns the absolute form of a path that is relative to the checkout's root.
func RepositoryPath(tb testing.TB, elements ...string) string {
	tb.Helper()
	folder, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.work")); err == nil {
			return filepath.Join(folder, filepath.Join(elements...))
		}
	}
	tb.Fatal("the test does not run inside the checkout")
	return ""
}
