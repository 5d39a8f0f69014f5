package integration

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/pgtest"
)

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// psql logs in with libpq, which reads URIs and prepares passwords in its own way.
func (f *fixture) psql(uri, statement string) (string, error) {
	bin := pgtest.Bin(f.T, 18)
	command := pgtest.Command(bin, filepath.Join(bin, "psql"), "-XAtw", "-c", statement, uri)
	command.Env = append(command.Env, "PGCLIENTENCODING=UTF8")
	output, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

func TestAnyCharactersWorkInTheUserAndThePassword(t *testing.T) {
	f := newFixture(t)
	const user = `Ann "O'Neil"; DROP--@:/?#%41+\ $1 é日`
	for index, password := range []string{
		`p@ss:/?#&=+%20 '"\$(id)`, " spaces and\ttabs\n", "pässwörd-日本-🔑", "SCRAM-SHA-256$4096:c2FsdA==$a2V5:a2V5",
		"md5" + strings.Repeat("0", 32), strings.Repeat("é", 1000),
	} {
		f.apply("defaultuser: " + quoted(user) + ", password: " + quoted(password))
		f.waitReady()
		f.expectSQL("SELECT current_user || current_database()", user+user)
		if got, err := f.psql(f.mustURI(), "SELECT current_user"); err != nil || got != user {
			t.Errorf("password %d: psql gave %q, %v", index, got, err)
		}
		if strings.Contains(f.kubelet.log("db-pg-1"), password) {
			t.Errorf("password %d is in the pod's log", index)
		}
	}
	// SASLprep maps the ligature and the soft hyphen, in libpq as here.
	f.apply("defaultUser: " + quoted(user) + `, password: "\uFB01x\u00AD"`)
	f.waitReady()
	_, err := f.psql(f.mustURI(), "SELECT 1")
	f.must(err)
}

func TestThePasswordFollowsItsSecret(t *testing.T) {
	f := newFixture(t)
	f.apply(`defaultUser: postgres, passwordSecret: mine, parameters: {log_statement: all}`)
	f.waitReason("SecretMissing", "mine")

	secret := &corev1.Secret{StringData: map[string]string{"PASSWORD": "wrong key"}}
	secret.Namespace, secret.Name = f.namespace, "mine"
	f.must(cluster.Create(t.Context(), secret))
	f.waitReason("SecretIncomplete", "password")

	secret.StringData = map[string]string{"password": "first\n"}
	f.must(cluster.Update(t.Context(), secret))
	f.waitReady()
	f.expectSQL("SHOW is_superuser", "on")
	first := f.mustURI()
	if !strings.HasPrefix(first, "postgresql://postgres:first@") {
		t.Errorf("the uri is %s", first)
	}

	secret.StringData = map[string]string{"password": "second"}
	f.must(cluster.Update(t.Context(), secret))
	second := strings.Replace(first, ":first@", ":second@", 1)
	f.eventually(func() error { _, err := query(second, "SELECT 1"); return err })
	if _, err := query(first, "SELECT 1"); err == nil {
		t.Error("the old password still works")
	}

	// Without its Secret, the password stays. Changed by hand, it is put back.
	f.must(cluster.Delete(t.Context(), secret))
	if phase := f.waitReason("SecretMissing").Status.Phase; phase != databasev1.PhaseUp {
		t.Errorf("the phase is %s", phase)
	}
	f.sql("ALTER ROLE postgres PASSWORD NULL")
	f.eventually(func() error { _, err := query(second, "SELECT 1"); return err })
	if strings.Contains(f.kubelet.log("db-pg-1"), "SCRAM-SHA-256$") {
		t.Error("a verifier is in the pod's log")
	}
}

func TestCertificatesRenewWithoutARestart(t *testing.T) {
	f := newFixture(t)
	f.apply("instances: 2")
	f.waitReady()
	started := f.sql("SELECT pg_postmaster_start_time()")
	served := func() string {
		conn := f.connect()
		defer conn.Close(t.Context())
		return conn.PgConn().Conn().(*tls.Conn).ConnectionState().PeerCertificates[0].SerialNumber.String()
	}
	before := served()

	// A certificate that is missing is renewed by the same path as one that is due.
	var secret corev1.Secret
	f.must(f.get(names.Agent(), &secret))
	delete(secret.Data, corev1.TLSCertKey)
	f.must(cluster.Update(t.Context(), &secret))
	f.eventually(func() error {
		if served() == before {
			return fmt.Errorf("certificate %s is still served", before)
		}
		return nil
	})

	// With a new authority, the operator and a restarted standby get in only if everything was renewed.
	f.delete(names.Authority(), &corev1.Secret{})
	f.eventually(func() error { return f.get(names.Authority(), &corev1.Secret{}) })
	standby := standbysOf(f.waitReady())[0]
	f.kubelet.takeDown(standby)
	f.waitReason("Degraded", standby)
	f.kubelet.bringBack(standby)
	f.waitReady()
	f.expectSQL("SELECT pg_postmaster_start_time()", started)
}
