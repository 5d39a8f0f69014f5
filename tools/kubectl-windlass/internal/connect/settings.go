package connect

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"windlass.dev/apis/values"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

const (
	// host is in every certificate, and unlike an address, every driver can verify it.
	host         = "localhost"
	authorityKey = "ca.crt"
)

// Settings are what a client needs.
type Settings struct {
	URL      string `json:"url"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Database string `json:"database,omitempty"`
	Username string `json:"username"`
	// Password is there only if the user asked to see it.
	Password string `json:"password,omitempty"`
	// PasswordFile is a pgpass file for PostgreSQL, and a curl configuration for Bitcoin.
	PasswordFile string `json:"passwordFile"`
	CAFile       string `json:"caFile"`
	// Example is a shell command that connects.
	Example string `json:"example"`
}

var (
	pgpassEscapes = strings.NewReplacer(`\`, `\\`, ":", `\:`)
	curlEscapes   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	plainWord     = regexp.MustCompile(`^[-\w./:]+$`)
)

// Settings writes the authority and the password into a private folder, and returns the settings for a local port.
func (t *Target) Settings(folder string, port int, showPassword bool) (Settings, error) {
	password := string(t.login["password"])
	s := Settings{Host: host, Port: port, Database: string(t.login["dbname"]), Username: string(t.login["username"]), CAFile: filepath.Join(folder, authorityKey)}
	if showPassword {
		s.Password = password
	}
	address := net.JoinHostPort(host, strconv.Itoa(port))
	var stored string
	if t.port == postgresPort {
		s.PasswordFile, stored = filepath.Join(folder, "pgpass"), fmt.Sprintf("*:*:*:%s:%s\n", pgpassEscapes.Replace(s.Username), pgpassEscapes.Replace(password))
		login, query := values.EscapeInURI(s.Username), "sslmode=verify-full&sslrootcert="+escapePath(s.CAFile)
		if showPassword {
			login += ":" + values.EscapeInURI(password)
		} else {
			query += "&passfile=" + escapePath(s.PasswordFile)
		}
		s.URL = fmt.Sprintf("postgresql://%s@%s/%s?%s", login, address, values.EscapeInURI(s.Database), query)
		s.Example = "psql " + shellWord(s.URL)
	} else {
		s.PasswordFile, stored = filepath.Join(folder, "curlrc"), fmt.Sprintf("user = \"%s\"\n", curlEscapes.Replace(s.Username+":"+password))
		s.URL = "https://" + address
		s.Example = fmt.Sprintf(`curl --cacert %s --config %s %s --data '{"jsonrpc": "1.0", "id": 1, "method": "getblockcount", "params": []}'`,
			shellWord(s.CAFile), shellWord(s.PasswordFile), s.URL)
	}
	return s, errors.Join(os.WriteFile(s.CAFile, t.login[authorityKey], 0o600), os.WriteFile(s.PasswordFile, []byte(stored), 0o600))
}

// FitsFile is false for a PostgreSQL login with a line end in it, which no pgpass file can hold.
func (t *Target) FitsFile() bool {
	return t.port != postgresPort || !strings.ContainsAny(string(t.login["username"])+string(t.login["password"]), "\r\n")
}

// Environment returns the settings, with the password, as variables for a client program.
func (t *Target) Environment(s Settings) []string {
	password := string(t.login["password"])
	if t.port != postgresPort {
		return []string{"BC_RPC_URL=" + s.URL, "BC_RPC_USER=" + s.Username, "BC_RPC_PASSWORD=" + password, "BC_RPC_CA_FILE=" + s.CAFile}
	}
	return []string{
		"PGHOST=" + s.Host, "PGPORT=" + strconv.Itoa(s.Port), "PGDATABASE=" + s.Database, "PGUSER=" + s.Username, "PGPASSWORD=" + password,
		"PGSSLMODE=verify-full", "PGSSLROOTCERT=" + s.CAFile,
	}
}

func (s Settings) String() string {
	var table terminal.Table
	for _, row := range [][2]string{
		{"Host", s.Host}, {"Port", strconv.Itoa(s.Port)}, {"Database", s.Database}, {"Username", s.Username}, {"Password", s.Password},
		{"Password file", s.PasswordFile}, {"CA file", s.CAFile}, {"URL", s.URL},
	} {
		if row[1] != "" {
			table.Add(row[:]...)
		}
	}
	return table.String() + "\n" + terminal.Clean(s.Example)
}

func escapePath(path string) string { return strings.ReplaceAll(values.EscapeInURI(path), "%2F", "/") }

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
