package startup

import (
	"flag"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// parse runs parseOptions with a config file of the given content, if any, for a component with an --image flag.
func parse(t *testing.T, file string, args ...string) (options Options, image string, err error) {
	t.Helper()
	if file != "" {
		path := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append([]string{"--config", path}, args...)
	}
	flags := flag.NewFlagSet("test", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&image, "image", "", "")
	options, err = parseOptions(flags, args)
	return options, image, err
}

func TestOptions(t *testing.T) {
	for name, test := range map[string]struct {
		file   string
		args   []string
		change func(*Options)
	}{
		"defaults": {change: func(*Options) {}},
		"flags": {
			args: []string{"--namespaces=a, b,", "--leader-elect=false", "--log-level=DEBUG", "--log-format=text"},
			change: func(o *Options) {
				o.Namespaces, o.LeaderElect, o.LogLevel, o.TextLogs = []string{"a", "b"}, false, slog.LevelDebug, true
			},
		},
		"a file with a list, a boolean and a number": {
			file:   "namespaces: [a, b]\nleader-elect: false\nmetrics-address: 0",
			change: func(o *Options) { o.Namespaces, o.LeaderElect, o.MetricsAddress = []string{"a", "b"}, false, "0" },
		},
		"a file of comments": {file: "# namespaces: [a]\n", change: func(*Options) {}},
		"the command line wins, even with a default value": {
			file: "log-level: error\nlog-format: text", args: []string{"--log-level=info"},
			change: func(o *Options) { o.TextLogs = true },
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := Options{LeaderElect: true, HealthAddress: ":8081", MetricsAddress: ":8080", LogLevel: slog.LevelInfo}
			test.change(&want)
			if got, _, err := parse(t, test.file, test.args...); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}

func TestTheFileSetsAComponentsOwnFlag(t *testing.T) {
	if _, image, err := parse(t, "image: postgres:18"); err != nil || image != "postgres:18" {
		t.Errorf("got %q, %v", image, err)
	}
}

func TestABadSettingIsNamed(t *testing.T) {
	for name, test := range map[string]struct {
		file string
		args []string
		want string
	}{
		"stray argument": {args: []string{"serve"}, want: `unexpected argument "serve"`},
		"namespace":      {args: []string{"--namespaces=a,Team_B"}, want: `"Team_B" is not a namespace name`},
		"log format":     {args: []string{"--log-format=xml"}, want: "use json or text"},
		"missing file":   {args: []string{"--config=absent.yaml"}, want: "config file absent.yaml"},
		"unknown key":    {file: "namespace: a", want: "no such flag -namespace"},
		"repeated key":   {file: "context: a\ncontext: b", want: `"context" already set`},
		"bad value":      {file: "log-level: loud", want: "log-level: "},
		"nested value":   {file: "namespaces: {a: b}", want: "is not a single value or a list"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, _, err := parse(t, test.file, test.args...); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want an error with %q", err, test.want)
			}
		})
	}
}
