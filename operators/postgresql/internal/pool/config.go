package pool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"windlass.dev/operators/postgresql/internal/contract"
)

const configFile = "pgbouncer.ini"

// fixedSettings names files in the run directory, which is PgBouncer's working directory. Servers are reached by
// address, which their certificates do not name, so verify-ca: each Postgresql has an authority of its own.
const fixedSettings = `
auth_type = scram-sha-256
auth_file = users.txt
auth_user = ` + contract.PoolerRole + `
auth_dbname = postgres
auth_query = SELECT * FROM ` + contract.PoolerLookup + `($1)
client_tls_sslmode = require
; Without this, PgBouncer needs the image to have a bundle of authorities.
client_tls_ca_file = ca.crt
client_tls_cert_file = tls.crt
client_tls_key_file = tls.key
server_tls_sslmode = verify-ca
server_tls_ca_file = ca.crt
server_tls_cert_file = tls.crt
server_tls_key_file = tls.key
max_prepared_statements = 200
; JDBC sends this.
ignore_startup_parameters = extra_float_digits
; After a failed connection, PgBouncer turns clients away until it has tried again.
server_login_retry = 0.1
server_connect_timeout = 5
listen_backlog = 4096
tcp_keepidle = 30
tcp_keepintvl = 10
tcp_keepcnt = 3
log_connections = 0
log_disconnections = 0
`

// writeFiles writes all that PgBouncer reads. No free text is in it: only numbers, addresses and one of two modes.
func writeFiles(o Options, s *secret, hosts []netip.AddrPort) (err error) {
	addresses := make([]string, len(hosts))
	for index, host := range hosts {
		addresses[index] = host.Addr().String()
	}
	mode := "transaction"
	if s.pooling.Mode == "session" {
		mode = "session"
	}
	config := fmt.Sprintf(`[databases]
* = host=%s port=%d

[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir = %s
pool_mode = %s
default_pool_size = %d
max_db_connections = %d
max_client_conn = %d`,
		strings.Join(addresses, ","), hosts[0].Port(), cmp.Or(o.Listen, "*"), o.Port, o.RunDir,
		mode, s.pooling.PoolSize, s.pooling.MaxDatabaseConnections, s.pooling.MaxClients)
	for name, content := range map[string][]byte{
		configFile: []byte(config + fixedSettings), "ca.crt": s.authority, "tls.crt": s.identity.Cert, "tls.key": s.identity.Key,
		// The server takes this role on the pod's certificate, so a client must never get in as it. Nobody knows this password.
		"users.txt": fmt.Appendf(nil, "%q %q\n", contract.PoolerRole, rand.Text()),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(o.RunDir, name), content, 0o600))
	}
	return err
}
