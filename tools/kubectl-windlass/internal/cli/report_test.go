package cli

import (
	"archive/tar"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
)

// secretive has a word that starts with "hush" wherever a secret can be.
const secretive = `
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata:
  name: shop
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"password":"hush-old"}}', note: hush-annotation}
spec:
  password: hush-inline
  parameters: {work_mem: 64MB, app.jwt: hush-parameter, primary_conninfo: host=a passfile=hush-conninfo}
  restore: {source: "s3://backups/old?endpoint=https://me:hush-source@s3", credentialsSecret: keys}
---
apiVersion: database.windlass.dev/v1
kind: Backup
metadata: {name: nightly}
spec: {postgresql: shop, destination: "s3://backups/shop?X-Amz-Signature=hush-signature", credentialsSecret: keys, encryptionSecret: age}
---
apiVersion: database.windlass.dev/v1
kind: RestoreDrill
metadata: {name: drill}
spec: {postgresql: shop, checks: [{query: "SELECT 'hush-check'"}]}
---
apiVersion: database.windlass.dev/v1
kind: Migration
metadata: {name: schema}
spec: {postgresql: shop, configMaps: [sql]}
---
apiVersion: bitcoin.windlass.dev/v1
kind: BitcoinNetwork
metadata: {name: net}
spec: {args: [--maxpeers=20, --proxypass=hush-argument], nodeGroups: [{nodes: [0], args: [--onionpass, hush-apart]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sql}
data: {001_a.sql: "CREATE ROLE a PASSWORD 'hush-sql'"}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {AWS_SECRET_ACCESS_KEY: hush-aws}
---
apiVersion: v1
kind: Secret
metadata: {name: age}
stringData: {key: "# a comment\nhush-age\n"}
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-app
  labels: {app.kubernetes.io/managed-by: postgresql-operator}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hush-applied}
stringData: {username: shop, password: hush-generated}
---
apiVersion: v1
kind: Pod
metadata: {name: net-btc-0, labels: {app.kubernetes.io/managed-by: bitcoin-network-operator, copied: hush-generated}}
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - {name: node, image: a, args: [--program=btcd, --, --proxypass=hush-earlier], securityContext: &safe {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
    - {name: sidecar, image: b, args: [hush-sidecar], env: [{name: LICENCE, value: hush-variable}], securityContext: *safe}
---
apiVersion: v1
kind: Event
metadata: {name: of-server}
involvedObject: {kind: Postgresql, name: shop, namespace: NAMESPACE}
message: refused hush-inline, hush-generated, hush-aws, hush-age, hush-parameter and hush-signature
---
apiVersion: v1
kind: Event
metadata: {name: of-migration}
involvedObject: {kind: Migration, name: schema, namespace: NAMESPACE}
message: syntax error at hush-event
---
apiVersion: v1
kind: Event
metadata: {name: of-another}
involvedObject: {kind: Pod, name: another, namespace: NAMESPACE}
message: hush-stranger`

func unpack(t *testing.T, path string) string {
	file, err := os.Open(path)
	testenv.Must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	testenv.Must(t, err)
	var everything strings.Builder
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return everything.String()
		}
		testenv.Must(t, err)
		everything.WriteString(header.Name + "\n")
		_, err = io.Copy(&everything, archive)
		testenv.Must(t, err)
	}
}

func TestReportHoldsNoSecret(t *testing.T) {
	s := newSession(t, "")
	manifests := strings.ReplaceAll(secretive, "NAMESPACE", s.namespace)
	testenv.Must(t, testenv.ApplyYAML(t.Context(), control, s.namespace, manifests))
	s.setStatus(&databasev1.Postgresql{}, "shop", `{archive: {destination: "s3://backups/shop?endpoint=hush-archive"},
  conditions: [`+condition("Ready", "False", "ParametersRefused", "invalid value hush-parameter")+`]}`)
	s.setStatus(&databasev1.Migration{}, "schema", `{applied: 0, pending: 1, failure: {file: 001_a.sql, line: 1, message: near hush-failure},
  conditions: [`+condition("Ready", "False", "Failed", "at hush-condition")+`]}`)
	s.setStatus(&databasev1.RestoreDrill{}, "drill", `{lastRun: {number: 1, startedAt: "2020-01-01T00:00:00.000000Z", failure: got hush-row}}`)
	s.setStatus(&corev1.Pod{}, "net-btc-0", `{containerStatuses: [{name: sidecar, lastState: {terminated: {exitCode: 1, message: hush-last-words}}}]}`)

	path := filepath.Join(t.TempDir(), "report.tar.gz")
	s.expect("report --file="+path, exit.OK, "Wrote")
	s.expect("report --file="+path, exit.Failed, "file exists")
	bundle := unpack(t, path)
	for _, secret := range regexp.MustCompile(`hush-\w+`).FindAllString(manifests, -1) {
		if strings.Contains(bundle, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("the bundle holds %s in base64", secret)
		}
	}
	if leaks := regexp.MustCompile(`hush-\w+|managedFields`).FindAllString(bundle, -1); leaks != nil {
		t.Errorf("the bundle holds %v", leaks)
	}
	for _, useful := range []string{
		"status.txt", "work_mem: 64MB", "--maxpeers=20", "--program=btcd", "s3://backups/shop", "invalid value [withheld]", "refused [withheld]", "file: 001_a.sql", "name: shop-app",
	} {
		if !strings.Contains(bundle, useful) {
			t.Errorf("the bundle lacks %q", useful)
		}
	}

	noSecrets := control.As(t, s.namespace, rbacv1.PolicyRule{APIGroups: []string{databasev1.GroupVersion.Group}, Resources: []string{"*"}, Verbs: []string{"list"}})
	s.expect("report --file="+path+".2 --as="+noSecrets.Impersonate.UserName, exit.OK, "left out all logs")
	if bundle := unpack(t, path+".2"); strings.Contains(bundle, "hush-") || !strings.Contains(bundle, "work_mem") {
		t.Errorf("without the Secrets, the bundle is:\n%s", bundle)
	}
}
