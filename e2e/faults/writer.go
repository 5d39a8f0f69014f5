package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
	"windlass.dev/e2e/ledger"
)

// Writer is a pod that runs cmd/ledger. It has psql and pgbench too, with the server in $URI.
type Writer struct {
	Pod string
	s   *harness.Scope
}

// StartWriters starts a writer on each node, for a server with a Service <name>-rw and a Secret <name>-app.
func StartWriters(s *harness.Scope, server databasev1.ServerName, nodes ...string) []Writer {
	s.Helper()
	image, program := s.PostgresImage(17), buildLedger(s)
	if strings.HasPrefix(image, "offline.local/") { // No node can pull it, and only the workers have it.
		run(s, "env", "NODES="+ControlPlane, harness.RepositoryPath(s, "tools", "load"), image)
	}
	var service corev1.Service
	s.Get(&service, server.ReadWrite())
	var writers []Writer
	for _, node := range nodes {
		w := Writer{Pod: string(server) + "-writer-" + strings.TrimPrefix(node, harness.DevelopmentCluster+"-"), s: s}
		writers = append(writers, w)
		s.ApplySQLClient(harness.SQLClient{
			Name: w.Pod, Server: server, Image: image, Node: node,
			Script: fmt.Sprintf(`until [ -x /tmp/ledger ]; do sleep 0.1; done; SERVICE_IP=%s exec /tmp/ledger`, service.Spec.ClusterIP),
		})
	}
	for _, w := range writers {
		s.WaitReady(&corev1.Pod{}, w.Pod)
		s.SQL(w.Pod, ledger.Table)
		s.Upload(w.Pod, program, "/tmp/ledger")
	}
	for _, w := range writers {
		w.WaitForStreak(0)
	}
	return writers
}

func buildLedger(s *harness.Scope) string {
	program := filepath.Join(s.TempDir(), "ledger")
	build := exec.Command("go", "build", "-ldflags=-s", "-o", program, "windlass.dev/e2e/ledger/cmd/ledger")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+run(s, "docker", "version", "--format", "{{.Server.Arch}}"))
	if output, err := build.CombinedOutput(); err != nil {
		s.Fatalf("building the writer: %v\n%s", err, output)
	}
	return program
}

func ask[T ledger.Report | int](w Writer, path string, accept func(T) error) (answer T) {
	w.s.Helper()
	w.s.Eventually(w.Pod+" "+path, harness.Patience, func() error {
		body, err := w.s.Clientset.CoreV1().RESTClient().Get().Namespace(w.s.Namespace).Resource("pods").
			Name(w.Pod + ":" + strconv.Itoa(ledger.Port)).SubResource("proxy").Suffix(path).Timeout(20 * time.Second).DoRaw(w.s.Context())
		if err == nil {
			err = json.Unmarshal(body, &answer)
		}
		if err != nil || accept == nil {
			return err
		}
		return accept(answer)
	})
	return answer
}

// Reset starts a new measurement of the longest gap.
func (w Writer) Reset() ledger.Report { w.s.Helper(); return ask[ledger.Report](w, "reset", nil) }

// Report returns what the writer has seen.
func (w Writer) Report() ledger.Report { w.s.Helper(); return ask[ledger.Report](w, "report", nil) }

// WaitForStreak waits until commits have been acknowledged without a gap for longer than the duration.
func (w Writer) WaitForStreak(duration time.Duration) ledger.Report {
	w.s.Helper()
	return w.WaitFor(func(report ledger.Report) bool { return report.Streak > duration })
}

// WaitFor waits for a report that passes a check.
func (w Writer) WaitFor(check func(ledger.Report) bool) ledger.Report {
	w.s.Helper()
	return ask(w, "report", func(report ledger.Report) error {
		if !check(report) {
			return fmt.Errorf("it reports %+v", report)
		}
		return nil
	})
}

// ExpectNothingLost fails if the server lacks a commit that any writer was told of, and returns how many there were.
func ExpectNothingLost(writers ...Writer) (acknowledged int) {
	for _, w := range writers {
		w.s.Helper()
		report := w.WaitForStreak(0)
		if lost := ask[int](w, "lost", nil); lost > 0 {
			w.s.Fatalf("%d of the %d commits acknowledged to %s are lost", lost, report.Acknowledged, w.Pod)
		}
		acknowledged += report.Acknowledged
	}
	return acknowledged
}
