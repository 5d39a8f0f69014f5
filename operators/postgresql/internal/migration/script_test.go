package migration

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"-- a;\n/* /* ; */ ; */;;":                                     "",
		"a;\n\n b 'x;''\n' \"y;\"; c -- d;\n":                          "1:a|3:b 'x;''\n' \"y;\"|4:c -- d;",
		`a E'\';' '\'; b date'\'; c`:                                   `1:a E'\';' '\'|1:b date'\'|1:c`,
		"DO $é$ $$; $é$; a$b$ $1; c":                                   "1:DO $é$ $$; $é$|1:a$b$ $1|1:c",
		"CREATE RULE (a; b); BEGIN; END":                               "1:CREATE RULE (a; b)|1:BEGIN|1:END",
		"create function begin atomic case end; x; end; y":             "1:create function begin atomic case end; x; end|1:y",
		"a; /* open; b":                                                "1:a|1:/* open; b",
		"\\restrict k\nCOPY t FROM stdin;\nit's;\n\\.\nb":              "2:COPY t FROM stdin|5:b",
		"-- +goose Up\na\n-- +goose StatementEnd\nb\n--+goose down\nc": "2:a|4:b",
		"-- migrate:down transaction:false\na;\n-- migrate:up\nb":      "4:b",
		"a '\n-- +goose Down\n'; b":                                    "1:a '\n-- +goose Down\n'|3:b",
		"-- +goose NO TRANSACTION\nROLLBACK":                           "stepwise|2:ROLLBACK",
		"-- +migrate Up notransaction\na":                              "stepwise|2:a",
		"create unique/**/index concurrently i":                        "stepwise|1:create unique/**/index concurrently i",
		"-- Migrate: down to one column\na; -- migrate: up to 2020\nb": "2:a|3:b",
		"a -- migrate:up to 2020\nb":                                   "1:a -- migrate:up to 2020\nb",
		"a;\n -- +goose Down\nb":                                       "f, line 2: this is almost",
		"-- migrate:down quickly\nb":                                   "f, line 1: this is almost",
		"COPY t FROM stdin; b;\n\\.":                                   "f, line 1: the rows of a COPY",
		"COPY t FROM stdin; -- c\n\\.\nb":                              "1:COPY t FROM stdin|3:b",
		"COPY t FROM stdin;\n\\. \nb":                                  "1:COPY t FROM stdin|3:b",
		"COPY t FROM stdin;\r1\r\\.\rb":                                "f, line 1: this line ends",
		"ROLLBACK TO s":                                                "1:ROLLBACK TO s",
		"a;\nrollback":                                                 "f, line 2: this would end",
		"a;\n\\c other":                                                "f, line 2: a backslash",
		"-- +goose ENVSUB ON":                                          "f, line 1: variables",
	} {
		parsed, err := parse(file{name: "f", text: text})
		var parts []string
		if parsed.stepwise {
			parts = append(parts, "stepwise")
		}
		for _, s := range parsed.statements {
			parts = append(parts, fmt.Sprint(s.line, ":", s.text))
		}
		if got := strings.Join(parts, "|"); err == nil && got != want || err != nil && (want == "" || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}
