package migration

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	space tokenKind = iota // Block comments too.
	lineComment
	word
	dollarQuoted
	other
)

// These follow PostgreSQL's scan.l, as far as it decides where a statement ends. Unclosed quotes run to the end.
var (
	wordToken    = regexp.MustCompile(`^[\w[:^ascii:]][\w$[:^ascii:]]*`)
	dollarTag    = regexp.MustCompile(`^\$([A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`)
	escapeString = regexp.MustCompile(`(?s)^[Ee]'([^'\\]|\\.|''|'[ \t]*\n\s*')*'?`)
)

// nextToken returns the token that text begins with.
func nextToken(text string) (tokenKind, string) {
	switch first := text[:1]; {
	case strings.ContainsAny(first, " \t\n\r\f\v"):
		return space, first
	case strings.HasPrefix(text, "--"):
		return lineComment, restOfLine(text)
	case strings.HasPrefix(text, "/*"):
		return blockComment(text)
	case first == "'" || first == `"`:
		return other, quoted(text, first)
	case strings.HasPrefix(text, "E'") || strings.HasPrefix(text, "e'"):
		return other, escapeString.FindString(text)
	}
	if tag := dollarTag.FindString(text); tag != "" {
		return dollarQuoted, quoted(text, tag)
	}
	if found := wordToken.FindString(text); found != "" {
		return word, found
	}
	return other, text[:1]
}

func restOfLine(text string) string {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}

// quoted reads a doubled quote as the end of one token and the start of the next, which comes to the same.
func quoted(text, quote string) string {
	_, after, _ := strings.Cut(text[len(quote):], quote)
	return text[:len(text)-len(after)]
}

func blockComment(text string) (tokenKind, string) {
	for depth, i := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			if depth, i = depth-1, i+1; depth == 0 {
				return space, text[:i+1]
			}
		}
	}
	return other, text // It goes to the server, which says what is wrong.
}
