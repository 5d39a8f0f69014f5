package startup

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// Options are the settings that every component has.
type Options struct {
	Kubeconfig     string
	Context        string
	Namespaces     []string
	LeaderElect    bool
	HealthAddress  string
	MetricsAddress string
	LogLevel       slog.Level
	TextLogs       bool
	PortForward    bool
}

// parseOptions reads the command line, then takes what that leaves unset from the config file.
func parseOptions(flags *flag.FlagSet, args []string) (Options, error) {
	var o Options
	configFile := flags.String("config", "", "YAML `file` of flag names and values; the command line wins over it")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "kubeconfig `file`, for running outside the cluster")
	flags.StringVar(&o.Context, "context", "", "kubeconfig context to use")
	flags.Func("namespaces", "comma-separated `list` of namespaces to watch (default all)", o.setNamespaces)
	flags.BoolVar(&o.LeaderElect, "leader-elect", true, "act only while holding the Lease in POD_NAMESPACE")
	flags.StringVar(&o.HealthAddress, "health-address", ":8081", "address of /healthz and /readyz; 0 turns them off")
	flags.StringVar(&o.MetricsAddress, "metrics-address", ":8080", "address of /metrics; 0 turns it off")
	flags.TextVar(&o.LogLevel, "log-level", slog.LevelInfo, "debug, info, warn or error")
	flags.Func("log-format", "json or text (default json)", o.setLogFormat)
	flags.BoolVar(&o.PortForward, "port-forward", false, "reach pods through the API server, for running outside the cluster")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q: settings are flags, see --help", flags.Arg(0))
	}
	if *configFile != "" {
		if err := applyConfigFile(flags, *configFile); err != nil {
			return o, fmt.Errorf("config file %s: %w", *configFile, err)
		}
	}
	return o, nil
}

func (o *Options) setNamespaces(list string) error {
	o.Namespaces = strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, namespace := range o.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("%q is not a namespace name", namespace)
		}
	}
	return nil
}

func (o *Options) setLogFormat(format string) error {
	o.TextLogs = strings.EqualFold(format, "text")
	if !o.TextLogs && !strings.EqualFold(format, "json") {
		return errors.New("use json or text")
	}
	return nil
}

func applyConfigFile(flags *flag.FlagSet, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var settings map[string]setting
	if err := yaml.UnmarshalStrict(content, &settings); err != nil {
		return err
	}
	flags.Visit(func(given *flag.Flag) { delete(settings, given.Name) })
	for name, value := range settings {
		if err := flags.Set(name, string(value)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// setting is a config file's value, spelt as on the command line.
type setting string

func (s *setting) UnmarshalJSON(value []byte) error {
	switch value[0] {
	case '"':
		return json.Unmarshal(value, (*string)(s))
	case '{':
		return fmt.Errorf("%s is not a single value or a list", value)
	case '[':
		var items []string
		err := json.Unmarshal(value, &items)
		*s = setting(strings.Join(items, ","))
		return err
	case 'n':
		return nil
	}
	*s = setting(value)
	return nil
}
