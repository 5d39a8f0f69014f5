// Package terminal writes for people and for scripts. No text from the cluster reaches a terminal as a control code.
package terminal

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns text as one line, with every character that a terminal would act on spelt out.
func Clean(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\t':
			clean.WriteByte(' ')
		case hidden(r):
			clean.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

// CleanLines is Clean for text whose line ends are meant.
func CleanLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\n")
}

func hidden(r rune) bool { return !unicode.IsGraphic(r) }

// Table is rows of cells in aligned columns. A row's last cell widens no column.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Clean(cell)
	}
	*t = append(*t, row)
}

// Indented returns the rows, each after the indent.
func (t Table) Indented(indent string) string {
	widths := map[int]int{}
	for _, row := range t {
		for i := range len(row) - 1 {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range t {
		text.WriteString(indent)
		for i, cell := range row {
			if text.WriteString(cell); i < len(row)-1 && widths[i] > 0 {
				text.WriteString(strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(cell)))
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func (t Table) String() string { return t.Indented("") }
