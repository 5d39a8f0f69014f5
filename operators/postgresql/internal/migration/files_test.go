package migration

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
)

func TestTheChecksumIgnoresHowAFileWasSaved(t *testing.T) {
	const text = "-- café\nSELECT 'a\nb';\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	want, _ := newFile("1.sql", text)
	for _, content := range []string{windows, "\ufeff" + windows, little, big, strings.TrimSpace(text), text + "\n"} {
		if got, err := newFile("1.sql", content); err != nil || got.checksum != want.checksum {
			t.Errorf("%q gave %+v, %v", content, got, err)
		}
	}
}

func TestFilesIn(t *testing.T) {
	for _, test := range []struct{ keys, content, want string }{
		{"10_c.up.sql 10_c.down.sql 9_b.SQL V0__a.sql README.md 20270101120000.sql", "", "[V0__a.sql 9_b.SQL 10_c.up.sql 20270101120000.sql]"},
		{"README.md", "", "hold no file"},
		{"1_a.sql 01_b.sql", "", "both have the number 1"},
		{"init.sql", "", "begin the name with a number"},
		{"1_a.sql.txt", "", "end it with .sql"},
		{"9223372036854775807.sql", "", "too large"},
		{"1.sql", "\n-- caf\xe9", "line 2 is not UTF-8"},
		{"1.sql", "S\x00E\x00", "line 1 is not UTF-8"},
	} {
		configMap := corev1.ConfigMap{BinaryData: map[string][]byte{}}
		for key := range strings.FieldsSeq(test.keys) {
			configMap.BinaryData[key] = []byte(test.content)
		}
		files, err := filesIn([]corev1.ConfigMap{configMap})
		var names []string
		for _, f := range files {
			names = append(names, f.name)
		}
		if got := fmt.Sprint(names, err); !strings.Contains(got, test.want) {
			t.Errorf("%s gave %s, want %s", test.keys, got, test.want)
		}
	}
}
