package migration

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"

	"windlass.dev/operators/kit/outcome"
)

// file is one step of a Migration. Its text is UTF-8 with LF, however it was saved.
type file struct {
	name, configMap string
	number          int64
	text, checksum  string
}

var (
	leadingNumber = regexp.MustCompile(`^[Vv]?(\d+)`)
	downFile      = regexp.MustCompile(`(?i)\.down\.sql$`)
	sqlFile       = regexp.MustCompile(`(?i)\.(pg|p)?sql$`)
)

// filesIn returns the files of ConfigMaps, in order.
func filesIn(configMaps []corev1.ConfigMap) ([]file, error) {
	var files []file
	for _, configMap := range configMaps {
		contents := map[string]string{}
		maps.Copy(contents, configMap.Data)
		for name, content := range configMap.BinaryData {
			contents[name] = string(content)
		}
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			if downFile.MatchString(name) || !sqlFile.MatchString(name) && !leadingNumber.MatchString(name) {
				continue // --from-file takes a folder's README too.
			}
			f, err := newFile(name, contents[name])
			if err != nil {
				return nil, outcome.Stall("FileInvalid", "%s in ConfigMap %s: %v", name, configMap.Name, err)
			}
			f.configMap = configMap.Name
			files = append(files, f)
		}
	}
	if len(files) == 0 {
		return nil, outcome.Stall("NoFiles", "the ConfigMaps hold no file; add one under a key such as 001_create_orders.sql")
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare(a.number, b.number) })
	for i, f := range files[1:] {
		if previous := files[i]; previous.number == f.number {
			return nil, outcome.Stall("DuplicateNumber", "%s in ConfigMap %s and %s in ConfigMap %s both have the number %d; renumber the one that is not applied",
				previous.name, previous.configMap, f.name, f.configMap, f.number)
		}
	}
	return files, nil
}

func newFile(name, content string) (file, error) {
	digits := leadingNumber.FindStringSubmatch(name)
	if digits == nil || !sqlFile.MatchString(name) {
		return file{}, errors.New("begin the name with a number and end it with .sql, as in 001_create_orders.sql")
	}
	number, err := strconv.ParseInt(digits[1], 10, 63)
	if err != nil {
		return file{}, fmt.Errorf("%s is too large a number; use at most 18 digits", digits[1])
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return file{}, err
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return file{}, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8, or as UTF-16 with a byte order mark", i+1)
		}
	}
	// Editors and YAML's block styles disagree about the end of a file.
	checksum := sha256.Sum256([]byte(strings.TrimRight(text, " \t\n")))
	return file{name: name, number: number, text: text, checksum: fmt.Sprintf("%x", checksum)}, nil
}
