package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"windlass.dev/operators/kit/await"
)

var (
	parameterName = regexp.MustCompile(`^[a-z_][a-z0-9_]*(\.[a-z_][a-z0-9_]*)?$`)
	// forbidden parameters run commands, read other files, move the socket, break TLS or logins in ways that no check finds, or
	// take recovery out of the agent's hands.
	forbidden = regexp.MustCompile(`^(include.*|.*[._]command|archive_.*|recovery_(target.*|min_apply_delay)|` +
		`(config|external_pid)_file|unix_socket_.*|(local|session)_preload_libraries|ssl_(ciphers|tls13_ciphers|groups|ecdh_curve|crl_.*|dh_params_file|max_protocol_version)|` +
		`zero_damaged_pages|ignore_(checksum_failure|invalid_pages)|windlass\..*)$`)
	allowedValues = map[string][]string{"synchronous_commit": {"on", "true", "yes", "1", "remote_apply"}, "wal_level": {"replica", "logical"}}
	logDecoration = regexp.MustCompile(`^(.*?[A-Z]+:  |postgres: )| in file ".*|.*database system is shut down`)
)

// SetParameters checks a user's parameters, with the server binary too, and takes them if all are good. Otherwise it
// takes lastGood unchecked: a server that cannot start with them must fail, not run without. The check is whole only
// once there is data. Parameters are used from the next start or Reload.
func (s *Server) SetParameters(ctx context.Context, given, lastGood map[string]string, volumeBytes int64) error {
	s.config.volumeBytes = volumeBytes
	parameters, err := s.normalize(given)
	if err == nil && len(parameters) > 0 {
		err = s.tryParameters(ctx, parameters)
	}
	if err != nil {
		parameters, _ = s.normalize(lastGood)
	}
	s.config.parameters = parameters
	return err
}

func (s *Server) normalize(given map[string]string) (map[string]string, error) {
	parameters, fixed := map[string]string{}, s.fixedSettings()
	var faults []string
	for _, spelling := range slices.Sorted(maps.Keys(given)) {
		name, value := strings.ToLower(strings.TrimSpace(spelling)), strings.Trim(given[spelling], "\r\n")
		_, isFixed := fixed[name]
		_, repeated := parameters[name]
		allowed, limited := allowedValues[name]
		switch {
		case !parameterName.MatchString(name):
			faults = append(faults, fmt.Sprintf("%q is not a parameter's name", spelling))
		case repeated:
			faults = append(faults, name+" is given twice")
		case isFixed || forbidden.MatchString(name):
			faults = append(faults, name+" is managed by Windlass")
		case limited && !slices.Contains(allowed, strings.ToLower(strings.TrimSpace(value))):
			faults = append(faults, name+" must be one of "+strings.Join(allowed, ", "))
		case len(value) > 4096:
			faults = append(faults, name+" has a value of over 4096 bytes")
		case strings.HasPrefix(value, `["`) || strings.HasPrefix(value, `{"`):
			faults = append(faults, name+" must be text, a number or a boolean; write a list as a, b")
		case strings.ContainsRune(value, 0):
			faults = append(faults, name+" holds a NUL character")
		}
		parameters[name] = value
	}
	if len(faults) > 0 {
		return nil, errors.New(strings.Join(faults, "; "))
	}
	return parameters, nil
}

// tryParameters asks the server binary for a setting. Asked for one that it must work out, it also weighs settings
// against each other and loads the libraries, but needs a control file, which is copied to a directory of its own.
func (s *Server) tryParameters(ctx context.Context, parameters map[string]string) error {
	trial, setting, settings := s.runFile("trial"), "port", s.settings(parameters)
	settings["data_directory"], settings["ssl"] = trial, "off"
	err := errors.Join(os.RemoveAll(trial), os.MkdirAll(filepath.Join(trial, "global"), 0o700),
		os.WriteFile(filepath.Join(trial, configFile), []byte(render(settings)), 0o600))
	if s.checkVersion() == nil {
		setting = "shared_memory_size"
		for _, name := range []string{"PG_VERSION", "global/pg_control"} {
			content, readErr := os.ReadFile(filepath.Join(s.DataDir, name))
			err = errors.Join(err, readErr, os.WriteFile(filepath.Join(trial, name), content, 0o600))
		}
	}
	if err != nil {
		return err
	}
	answer, err := run(ctx, "postgres", "-C", setting, "-D", trial)
	if megabytes, _ := strconv.ParseInt(strings.TrimSpace(answer), 10, 64); err == nil && setting != "port" {
		if ceiling := s.Memory.ceiling() >> 20; ceiling > 0 && megabytes >= ceiling {
			return fmt.Errorf("they need %d MiB of shared memory, and the pod can have %d MiB at most", megabytes, ceiling)
		}
	}
	failure, ok := errors.AsType[*programError](err)
	if !ok {
		return err
	}
	var complaints []string
	for line := range strings.Lines(failure.said) {
		if complaint := logDecoration.ReplaceAllString(strings.TrimSpace(line), ""); complaint != "" && !strings.Contains(complaint, "configuration file") {
			complaints = append(complaints, complaint)
		}
	}
	if len(complaints) == 0 {
		return err
	}
	return errors.New(strings.Join(complaints, "; "))
}

// PendingRestart reports whether a parameter has changed that only a restart puts in force.
func (s *Server) PendingRestart(ctx context.Context) (pending bool, err error) {
	if s.config.raised {
		// The primary may have come down to the wanted limits since.
		if err := s.Reload(ctx); err != nil {
			return false, err
		}
	}
	var names []string
	err = s.session.QueryRow(ctx, "SELECT ARRAY(SELECT lower(name) FROM pg_settings WHERE pending_restart)").Scan(&names)
	// A value that asks the server to work one out, such as transaction_buffers = 0, looks pending for ever.
	return slices.ContainsFunc(names, func(name string) bool { return s.config.latest[name] != s.config.atStart[name] }), err
}

// Raised reports whether a standby has higher limits than its parameters ask, until its primary has lowered them.
func (s *Server) Raised() bool { return s.config.raised }

// RefusedToStart returns, once, why the last postmaster gave up by itself before it had started anything.
func (s *Server) RefusedToStart() error {
	if postmaster := s.postmaster.Load(); postmaster != nil && await.Closed(postmaster.ended) {
		if message := postmaster.ownFatal.Swap(nil); message != nil && !strings.Contains(*message, "No space left") {
			return errors.New(*message)
		}
	}
	return nil
}
