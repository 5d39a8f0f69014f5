package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/postgresql/internal/protocol"
)

const (
	configFile    = "postgresql.conf"
	accessFile    = "pg_hba.conf"
	identFile     = "pg_ident.conf"
	authorityFile = "ca.crt"
	certFile      = "tls.crt"
	keyFile       = "tls.key"
)

// configuration is all that the files in RunDir are made from.
type configuration struct {
	role        role
	parameters  map[string]string
	accessRules []databasev1.AccessRule
	volumeBytes int64
	readOnly    bool
	authority   []byte
	identity    pki.Pair

	archiving, established bool
	hold                   hold

	written map[string]string
	// latest are the settings last written, and atStart those that the postmaster started with.
	latest, atStart map[string]string
	// generation is raised by each change and is itself a setting, which shows when a reload has happened.
	generation, confirmed int
	// raised is set while a standby runs with more than the parameters ask, to match its primary.
	raised bool
}

// role is the part of the configuration that the protocol decides.
type role struct {
	standby      bool
	source       *Source
	commit       protocol.CommitRule
	admitClients bool
	// timeline, if set, keeps a standby from heading for a later one.
	timeline  uint32
	rewinding bool
	// private overrides any setting, for a server that is not an instance yet.
	private map[string]string
}

// standbyNames is the value of synchronous_standby_names.
func (r role) standbyNames() string {
	if r.commit.Quorum == 0 && r.standby {
		// Promoted by anyone, at any moment, it acknowledges nothing until it is given a rule.
		return "ANY 1 (windlass_nobody)"
	}
	if r.commit.Quorum == 0 {
		return ""
	}
	names := make([]string, len(r.commit.Standbys))
	for i, member := range r.commit.Standbys {
		names[i] = ApplicationName(member)
	}
	return fmt.Sprintf("ANY %d (%s)", r.commit.Quorum, strings.Join(names, ", "))
}

// SetCredentials takes new certificates. They are used from the next start or Reload.
func (s *Server) SetCredentials(authority []byte, identity pki.Pair) {
	s.config.authority, s.config.identity = authority, identity
}

// Reload puts a changed configuration in force. When it returns, every server process has been told to reread it.
func (s *Server) Reload(ctx context.Context) error {
	changed, err := s.writeConfiguration(ctx)
	if err != nil || !s.Alive() || !changed && s.config.confirmed == s.config.generation {
		return err
	}
	if err := s.postmaster.Load().command.Process.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	if err := s.await(ctx, "SELECT current_setting('windlass.generation') = $1", strconv.Itoa(s.config.generation)); err != nil {
		return err
	}
	// Our session has the signal. The postmaster takes no connection until it has sent the rest and read pg_hba.conf.
	if err := s.Ping(ctx); err != nil {
		return err
	}
	s.config.confirmed = s.config.generation
	return nil
}

func (s *Server) writeConfiguration(ctx context.Context) (changed bool, err error) {
	settings := s.settings(s.config.parameters)
	if err := s.matchPrimaryLimits(ctx, settings); err != nil {
		return false, err
	}
	account, err := user.Current()
	if err != nil {
		return false, fmt.Errorf("the image needs a user with uid %d: %w", os.Getuid(), err)
	}
	c := &s.config
	c.latest = settings
	files := map[string]string{
		configFile: render(settings), accessFile: c.accessFile(), identFile: `pod "` + account.Username + `" all` + "\n",
		authorityFile: string(c.authority), certFile: string(c.identity.Cert), keyFile: string(c.identity.Key),
	}
	if maps.Equal(files, c.written) {
		return false, nil
	}
	c.generation++
	c.written = nil
	for name, content := range files {
		if name == configFile {
			content += render(map[string]string{"windlass.generation": strconv.Itoa(c.generation)})
		}
		// A rename, because the server may read the file at any moment.
		if err := errors.Join(os.WriteFile(s.runFile(name+".new"), []byte(content), 0o600), os.Rename(s.runFile(name+".new"), s.runFile(name))); err != nil {
			return true, err
		}
	}
	c.written = files
	return true, nil
}

// chosenSettings lays the user's parameters over the defaults.
func (s *Server) chosenSettings(parameters map[string]string) map[string]string {
	// Checkpoints and slots each hold at most a quarter of the volume.
	quarter := min(max(s.config.volumeBytes/4>>20, 64), 1<<20)
	settings := map[string]string{
		"timezone": "UTC", "log_timezone": "UTC", "default_text_search_config": "pg_catalog.english",
		"huge_pages": "off", "superuser_reserved_connections": "6",
		"min_wal_size": fmt.Sprint(min(quarter/2, 256), "MB"), "max_wal_size": fmt.Sprint(min(quarter, 8192), "MB"),
		"max_slot_wal_keep_size": fmt.Sprint(quarter, "MB"), "wal_receiver_timeout": "10s", "wal_summary_keep_time": "35d",
	}
	maps.Copy(settings, s.Memory.defaults(parameters))
	maps.Copy(settings, parameters)
	return settings
}

// settings lays what Windlass relies on over those.
func (s *Server) settings(parameters map[string]string) map[string]string {
	settings := s.chosenSettings(parameters)
	maps.Copy(settings, s.fixedSettings())
	s.config.addArchiveSettings(settings)
	if s.config.readOnly {
		// Spare segments are room too.
		settings["default_transaction_read_only"], settings["min_wal_size"], settings["wal_recycle"] = "on", "32MB", "off"
	}
	maps.Copy(settings, s.config.role.private)
	if timeline := s.config.role.timeline; timeline != 0 {
		settings["recovery_target_timeline"] = fmt.Sprint(timeline)
	}
	if s.config.role.rewinding {
		settings["wal_keep_size"], settings["log_min_messages"], settings["log_error_verbosity"] = "1000TB", "warning", "default"
	}
	return settings
}

func (s *Server) fixedSettings() map[string]string {
	r := s.config.role
	var conninfo, slot string
	if r.source != nil {
		conninfo, slot = s.conninfo(*r.source), slotName(r.source.Self.Instance)
	}
	return map[string]string{
		"data_directory": s.DataDir, "hba_file": s.runFile(accessFile), "ident_file": s.runFile(identFile),
		"listen_addresses": s.Listen, "port": strconv.Itoa(s.Port), "unix_socket_directories": s.RunDir,
		"ssl": "on", "ssl_ca_file": s.runFile(authorityFile), "ssl_cert_file": s.runFile(certFile), "ssl_key_file": s.runFile(keyFile),
		"password_encryption": "scram-sha-256", "fsync": "on", "full_page_writes": "on", "data_sync_retry": "off",
		"hot_standby": "on", "max_wal_senders": "32", "max_replication_slots": "32", "wal_retrieve_retry_interval": "100ms",
		"primary_conninfo": conninfo, "primary_slot_name": slot, "synchronous_standby_names": r.standbyNames(),
		// Either would act behind the agent's back.
		"restart_after_crash": "off", "allow_alter_system": "off",
		"logging_collector": "off", "log_destination": "stderr", "log_line_prefix": "%m [%p] %u@%d ", "lc_messages": "C",
	}
}

// matchPrimaryLimits raises the limits that a standby must not have below its primary's.
func (s *Server) matchPrimaryLimits(ctx context.Context, settings map[string]string) error {
	s.config.raised = false
	if !s.config.role.standby || !s.HasData() {
		return nil
	}
	control, err := s.Control(ctx)
	for _, limit := range control.limits {
		wanted, unset := strconv.ParseInt(strings.TrimSpace(settings[limit.setting]), 0, 32)
		if unset != nil {
			wanted = int64(limit.builtIn)
		}
		if wanted < int64(limit.primary) {
			settings[limit.setting], s.config.raised = strconv.Itoa(limit.primary), true
		}
	}
	return err
}

func render(settings map[string]string) string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `''`, "\n", `\n`, "\r", `\r`)
	var file strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&file, "%s = '%s'\n", name, escape.Replace(settings[name]))
	}
	return file.String()
}

func (l Layout) runFile(name string) string { return filepath.Join(l.RunDir, name) }
