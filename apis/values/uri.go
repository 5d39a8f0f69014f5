package values

import (
	"net/url"
	"strings"
)

// EscapeInURI leaves only letters, digits and -._~, since drivers disagree on what else may stand bare.
func EscapeInURI(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
