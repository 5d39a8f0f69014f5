package journeys

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"windlass.dev/e2e/harness"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// pages returns the text of the README and of every page under docs, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(harness.RepositoryPath(t, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, path := range append(paths, harness.RepositoryPath(t, "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

func TestDocsExamplesAreAccepted(t *testing.T) {
	texts := pages(t)
	harness.Run(t, features.New("docs").Assess("every resource passes a dry run", harness.Step(func(s *harness.Scope) {
		examples := 0
		for path, text := range texts {
			for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
				if language, code := block[1], block[2]; language == "yaml" && strings.Contains(code, ".windlass.dev/v") {
					examples++
					if err := s.TryApply(code, client.DryRunAll); err != nil {
						s.Errorf("%s: %v", filepath.Base(path), err)
					}
				}
			}
		}
		if examples == 0 {
			s.Error("no example was found")
		}
	})))
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(texts[harness.RepositoryPath(t, "README.md")], "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := path, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(texts[target]), anchor) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(path), found[0])
			}
		}
	}
}

func anchors(page string) (slugs []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return slugs
}
