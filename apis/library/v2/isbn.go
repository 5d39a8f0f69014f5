package v2

import (
	"regexp"
	"strconv"
	"strings"
)

// ISBN is an International Standard Book Number as it was typed. The first rule is its form, the second its check digit.
// +kubebuilder:validation:MaxLength=48
// +kubebuilder:validation:XValidation:rule=`self.matches(r'(?i)^[\s\p{Z}\p{Pd}\p{Cf}]*(ISBN[\s\p{Z}\p{Pd}\p{Cf}]*(1[03][\s\p{Z}\p{Pd}\p{Cf}]*)?:?)?(([\s\p{Z}\p{Pd}\p{Cf}]*\d){9}[\s\p{Z}\p{Pd}\p{Cf}]*[\dX]|[\s\p{Z}\p{Pd}\p{Cf}]*9[\s\p{Z}\p{Pd}\p{Cf}]*7[\s\p{Z}\p{Pd}\p{Cf}]*[89]([\s\p{Z}\p{Pd}\p{Cf}]*\d){10})[\s\p{Z}\p{Pd}\p{Cf}]*$')`,message="an ISBN has 10 digits, of which the last may be X, or 13 that start with 978 or 979"
// +kubebuilder:validation:XValidation:rule="[self.findAll('[0-9Xx]').map(c, c in ['X', 'x'] ? 10 : int(c))].all(d, size(d) in [10, 12] ? [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(i, d[size(d) - i] * i).sum() % 11 == 0 : size(d) < 13 || [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13].map(i, d[size(d) - i] * (3 - i % 2 * 2)).sum() % 10 == 0)",message="the check digit does not fit the others; look for a wrong digit or two swapped ones"
type ISBN string

var (
	filler = regexp.MustCompile(`[\s\p{Z}\p{Pd}\p{Cf}]`)
	form   = regexp.MustCompile(`^(?:ISBN(?:1[03])?:?)?(\d{9}[\dX]|97[89]\d{10})$`)
)

// Normal returns the ISBN as 13 digits, or "" if it is not a valid one.
func (i ISBN) Normal() string {
	parts := form.FindStringSubmatch(filler.ReplaceAllString(strings.ToUpper(string(i)), ""))
	if parts == nil {
		return ""
	}
	digits := parts[1]
	if len(digits) == 10 {
		if weigh(digits, func(place int) int { return 10 - place })%11 != 0 {
			return ""
		}
		return withCheckDigit("978" + digits[:9])
	}
	if digits != withCheckDigit(digits[:12]) {
		return ""
	}
	return digits
}

func withCheckDigit(twelve string) string {
	return twelve + strconv.Itoa((10-weigh(twelve, func(place int) int { return 1 + place%2*2 })%10)%10)
}

func weigh(digits string, weight func(place int) int) (sum int) {
	for place, digit := range digits {
		sum += weight(place) * strings.IndexRune("0123456789X", digit)
	}
	return sum
}
