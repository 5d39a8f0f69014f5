// Package values holds the field types that several API groups share.
package values

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time such as 500ms, 10s, 1h30m or 14d, in any letter case and spacing.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.lowerAscii().matches('^ *([0-9]{1,5}([.][0-9]+)? *(ms|s|m|h|d) *)+$')",message="give a length of time with its unit, as in 500ms, 10s, 1h30m or 14d"
type Duration string

const longest = 100 * 365 * 24 * time.Hour

var (
	term  = regexp.MustCompile(`([0-9.]+) *(ms|s|m|h|d)`)
	units = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

// Length returns the duration, up to a century. An empty one is zero.
func (d Duration) Length() time.Duration {
	var length float64
	for _, parts := range term.FindAllStringSubmatch(strings.ToLower(string(d)), -1) {
		number, _ := strconv.ParseFloat(parts[1], 64) // The schema admits only numbers.
		length += number * float64(units[parts[2]])
	}
	return time.Duration(min(length, float64(longest)))
}
