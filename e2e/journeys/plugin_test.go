package journeys

import (
	"archive/tar"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"windlass.dev/e2e/harness"
)

const (
	// pluginPassword needs escaping in a URL, in a password file and in a shell.
	pluginPassword = `p:a\ss 'w"ord@/1`
	// typedSecret is only ever in SQL.
	typedSecret = "typed-into-psql"
	pluginStore = "store"
)

type pluginJourney struct{ harness.Kubectl }

func TestPlugin(t *testing.T) {
	t.Parallel()
	var j pluginJourney
	harness.Run(t, features.New("plugin").
		Assess("is built while its resources start", harness.Step(func(s *harness.Scope) {
			startPluginResources(s)
			j.Kubectl = harness.BuildPlugin(t, "1.2.3")
			expectInOutput(s, j.Plugin(s, "version"), "1.2.3", "postgresql-operator")
			expectInOutput(s, j.Run(s, "__complete", "windlass", "pg", "psql", "sh"), "shop\n")
		})).
		Assess("mines, pays and reorganises", harness.Step(j.mineAndPay)).
		Assess("shows a fork and heals it", harness.Step(j.forkAndHeal)).
		Assess("connects to a node", harness.Step(j.connectToNode)).
		Assess("runs psql", harness.Step(j.psql)).
		Assess("connects across a switchover", harness.Step(j.connectAndSwitchOver)).
		Assess("backs up and restores", harness.Step(j.backUpAndRestore)).
		Assess("reports no secret", harness.Step(j.report)).
		Assess("hibernates and resumes", harness.Step(j.hibernate)))
}

func startPluginResources(s *harness.Scope) {
	startOwnStore(s)
	s.Apply(fmt.Sprintf(`
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: shop}
spec: {instances: 2, defaultUser: shop, password: %q, deletionPolicy: Delete}
---
apiVersion: database.windlass.dev/v1
kind: Pooler
metadata: {name: shop}
spec: {postgresql: shop, instances: 1}
---
apiVersion: bitcoin.windlass.dev/v1
kind: BitcoinNetwork
metadata: {name: net}
spec: {nodes: 3, storage: {ephemeral: true}}`, pluginPassword))
}

// startOwnStore starts a copy of the development S3 server, which another journey stops.
func startOwnStore(s *harness.Scope) {
	var original appsv1.Deployment
	var keys corev1.Secret
	s.In(harness.DevS3).Get(&original, "s3")
	s.In(harness.DevS3).Get(&keys, "s3")
	named := metav1.ObjectMeta{Namespace: s.Namespace, Name: pluginStore, Labels: map[string]string{"app": pluginStore}}
	spec := original.Spec.Template.Spec
	spec.Volumes[0].VolumeSource = corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	spec.Containers[0].EnvFrom[0].SecretRef.Name = pluginStore
	keys.Data["AWS_ENDPOINT_URL"], keys.Data["AWS_REGION"] = []byte("http://"+pluginStore+":8333"), []byte("us-east-1")
	for _, object := range []client.Object{
		&corev1.Secret{ObjectMeta: named, Data: keys.Data},
		&corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Selector: named.Labels, Ports: []corev1.ServicePort{{Port: 8333}}}},
		&corev1.Pod{ObjectMeta: named, Spec: spec},
	} {
		s.Must(s.Client.Create(s.Context(), object))
	}
}

func expectInOutput(s *harness.Scope, output string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			s.Fatalf("%q is not in:\n%s", part, output)
		}
	}
}

func (j *pluginJourney) expectExit(s *harness.Scope, code int, inError string, args ...string) {
	s.Helper()
	if ran := j.Try(s, "", append([]string{"windlass"}, args...)...); ran.Code != code || !strings.Contains(ran.Stderr, inError) {
		s.Fatalf("%v: got %+v, want code %d and %q", args, ran, code, inError)
	}
}

// awaitStatus waits until status finds an object Ready, and shows all the parts.
func (j *pluginJourney) awaitStatus(s *harness.Scope, object string, parts ...string) {
	s.Helper()
	s.Eventually(fmt.Sprintf("status %s to show %q", object, parts), harness.Patience, func() error {
		ran := j.Try(s, "", "windlass", "status", object)
		if ran.Code != 0 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(ran.Stdout, part) }) {
			return fmt.Errorf("it gives %+v", ran)
		}
		return nil
	})
}

func (j *pluginJourney) report(s *harness.Scope) {
	command := j.Command(s, "windlass", "report", "--file=-")
	compressed, err := command.Output()
	s.Must(err)
	unzipped, err := gzip.NewReader(strings.NewReader(string(compressed)))
	s.Must(err)
	var everything strings.Builder
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		s.Must(err)
		fmt.Fprintln(&everything, header.Name)
		_, err = io.Copy(&everything, archive)
		s.Must(err)
	}
	expectInOutput(s, everything.String(), "/postgresqls.yaml", "/events.yaml", "/logs/net-btc-0/node.log", "windlass-system/logs/postgresql-operator-",
		"database system is ready to accept connections", "STATEMENT:  [withheld]")

	secrets := []string{pluginPassword, typedSecret}
	var stored corev1.SecretList
	s.Must(s.Client.List(s.Context(), &stored, client.InNamespace(s.Namespace)))
	// The development store's key id is "windlass".
	public := []string{"username", "dbname", "host", "port", "url", "p2p", "address", "foundedAt", "AWS_REGION", "AWS_ACCESS_KEY_ID"}
	for _, secret := range stored.Items {
		for key, value := range secret.Data {
			if !slices.Contains(public, key) && len(value) > 0 {
				secrets = append(secrets, string(value), base64.StdEncoding.EncodeToString(value))
			}
		}
	}
	for _, secret := range secrets {
		if strings.Contains(everything.String(), secret) {
			s.Errorf("the bundle holds %.20q", secret)
		}
	}
}
