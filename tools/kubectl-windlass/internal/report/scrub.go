package report

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"windlass.dev/apis/values"
)

const (
	withheld = "[withheld]"
	// A value as short as "shop" is struck from messages and logs only, since names would match it too.
	// A shorter one is not searched for: it would match anywhere.
	shortestInText, shortestAnywhere = 4, 12
)

var (
	// publicKey matches the keys of Secrets whose values are names, addresses and certificates.
	publicKey = regexp.MustCompile(`^(username|dbname|host|port|url|p2p|zmq-\w+|address|foundedAt|.*\.crt|AWS_(DEFAULT_)?REGION|AWS_CA_BUNDLE)$`)
	// shapes find secrets that are no longer in any Secret. The first group stays.
	shapes = []struct {
		hint    string
		pattern *regexp.Regexp
	}{
		{"://", regexp.MustCompile(`(://[^/\s:@]*:)[^/\s]+(@)`)},
		{"SCRAM-SHA-256$", regexp.MustCompile(`()SCRAM-SHA-256\$[\w+/=:$]+`)},
		{"AGE-SECRET-KEY-", regexp.MustCompile(`()AGE-SECRET-KEY-\w+`)},
		{"PRIVATE KEY", regexp.MustCompile(`(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)},
		{"=", regexp.MustCompile(`(?i)((?:password|rpcpass|secret|token|signature|sig|credential|accountkey)=)(?:'[^']*'|[^\s&;"]+)`)},
	}
	freeText = []string{"Message", "Note", "Failure", "Args", "Command"}
)

// scrubber learns secret values, and once it is sealed, strikes them out.
type scrubber struct {
	// lengths maps each spelling of a secret to the secret's own length.
	lengths          map[string]int
	inText, anywhere *strings.Replacer
}

// learn takes a value in the spellings that a program might write it in.
func (s *scrubber) learn(value string) {
	if value = strings.TrimSpace(value); len(value) < shortestInText || value == withheld {
		return
	}
	if s.lengths == nil {
		s.lengths = map[string]int{}
	}
	inJSON, _ := json.Marshal(value) // A string always encodes.
	quoted := strconv.Quote(value)
	for _, spelling := range []string{
		value, string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1], strings.ReplaceAll(value, "'", "''"),
		url.QueryEscape(value), values.EscapeInURI(value), base64.RawStdEncoding.EncodeToString([]byte(value)),
	} {
		s.lengths[spelling] = len(value)
	}
}

func (s *scrubber) learnSecret(secret *corev1.Secret) {
	for key, value := range secret.Data {
		// A short key id is a user's name, as on a development store.
		if publicKey.MatchString(key) || key == "AWS_ACCESS_KEY_ID" && len(value) < shortestAnywhere {
			continue
		}
		s.learn(string(value))
		if strings.Contains(string(value), "\n") {
			for line := range strings.Lines(string(value)) {
				s.learn(line)
			}
		}
	}
}

func (s *scrubber) learnQuery(query string) {
	s.learn(query)
	parameters, _ := url.ParseQuery(query) // It returns the valid ones all the same.
	for name, given := range parameters {
		if name != "region" {
			s.learn(given[0])
		}
	}
}

// withhold replaces a field's value, and learns it.
func (s *scrubber) withhold(field *string) {
	if *field != "" {
		s.learn(*field)
		*field = withheld
	}
}

// withholdSetting is withhold for a value that, like "logical", may be a common word.
func (s *scrubber) withholdSetting(name string, field *string) {
	if telltale.MatchString(name) || len(*field) >= shortestAnywhere {
		s.learn(*field)
	}
	*field = withheld
}

func (s *scrubber) seal() {
	var inText, anywhere []string
	// The longest goes first, so that a secret which starts with another leaves no tail.
	for _, spelling := range slices.SortedFunc(maps.Keys(s.lengths), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if inText = append(inText, spelling, withheld); s.lengths[spelling] >= shortestAnywhere {
			anywhere = append(anywhere, spelling, withheld)
		}
	}
	s.inText, s.anywhere = strings.NewReplacer(inText...), strings.NewReplacer(anywhere...)
}

// scrubText strikes known values first, since a shape could cut one in two.
func (s *scrubber) scrubText(text string) string {
	text = s.inText.Replace(text)
	for _, shape := range shapes {
		if strings.Contains(text, shape.hint) {
			text = shape.pattern.ReplaceAllString(text, "${1}"+withheld+"${2}")
		}
	}
	return text
}

// scrubObject changes every string in an object, before any encoding can fold or escape it.
func (s *scrubber) scrubObject(object any) { s.scrubValue(reflect.ValueOf(object), s.anywhere.Replace) }

func (s *scrubber) scrubValue(value reflect.Value, scrub func(string) string) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(scrub(value.String()))
	case reflect.Pointer:
		s.scrubValue(value.Elem(), scrub)
	case reflect.Slice:
		for i := range value.Len() {
			s.scrubValue(value.Index(i), scrub)
		}
	case reflect.Map:
		for key, element := range value.Seq2() {
			if element.Kind() == reflect.String {
				value.SetMapIndex(key, reflect.ValueOf(scrub(element.String())).Convert(element.Type()))
			}
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			switch {
			case !field.IsExported():
			case slices.Contains(freeText, field.Name):
				s.scrubValue(member, s.scrubText)
			default:
				s.scrubValue(member, scrub)
			}
		}
	}
}
