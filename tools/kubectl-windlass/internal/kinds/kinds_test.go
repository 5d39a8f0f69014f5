package kinds

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestParse(t *testing.T) {
	for args, want := range map[string]string{
		"pg":                                    "Postgresql:",
		"POSTGRESQLS":                           "Postgresql:",
		"Pg/Shop":                               "Postgresql:shop",
		"BtcNet net":                            "BitcoinNetwork:net",
		"pg pg":                                 "Postgresql:pg",
		"postgresql.database.windlass.dev/shop": "Postgresql:shop",
		"shop":                                  "Postgresql or BitcoinNetwork:shop",
		"pg.other.example/shop":                 `"pg.other.example" is not a kind`,
		"book/x":                                `"book" is not a kind that this command takes; give Postgresql or BitcoinNetwork`,
		"/shop":                                 `"" is not a kind`,
		"pg/":                                   `"" is not an object's name`,
		"pg/a,b":                                `"a,b" is not an object's name`,
		"pg/a pg/b":                             `"pg/a pg/b" is more than one object`,
	} {
		reference, err := Parse(strings.Fields(args), []Kind{Postgresql, BitcoinNetwork})
		if got := Names(reference.Kinds) + ":" + reference.Name; err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %q and %v, want %q", args, got, err, want)
		}
	}
}

// The table stands in for discovery, so it must say what the CRDs do.
func TestKindsMatchTheCRDs(t *testing.T) {
	files, _ := filepath.Glob("../../../../deploy/charts/*/generated/crds/*.yaml")
	if len(files) != len(Windlass) {
		t.Errorf("there are %d CRDs and %d kinds", len(files), len(Windlass))
	}
	for _, file := range files {
		var crd struct {
			Spec struct {
				Group string
				Names struct {
					Kind, Plural string
					ShortNames   []string
				}
			}
		}
		content, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(content, &crd)
		}
		if names := crd.Spec.Names; err != nil || !slices.ContainsFunc(Windlass, func(kind Kind) bool {
			return kind.Group == crd.Spec.Group && kind.Kind == names.Kind && kind.Plural == names.Plural && kind.Short == strings.Join(names.ShortNames, ",")
		}) {
			t.Errorf("no kind matches %+v: %v", crd.Spec, err)
		}
	}
}
