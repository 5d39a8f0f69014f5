package cli

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
)

// control has no operator, and no CRD of the library or of chaos. The tests write status themselves.
var control *testenv.Cluster

func TestMain(m *testing.M) {
	testenv.Main(m, &control, []string{"postgresql", "bitcoin-network"}, databasev1.AddToScheme, bitcoinv1.AddToScheme)
}

// session is a user at a shell, with a namespace.
type session struct {
	*testing.T
	namespace, kubeconfig string
}

func newSession(t *testing.T, manifests string) session {
	t.Parallel()
	s := session{t, control.Namespace(t), filepath.Join(t.TempDir(), "kubeconfig")}
	testenv.Must(t, os.WriteFile(s.kubeconfig, control.Environment.KubeConfig, 0o600))
	testenv.Must(t, testenv.ApplyYAML(t.Context(), control, s.namespace, manifests))
	return s
}

// screen can be written by a wait and by its reminders at once.
type screen struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (s *screen) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(text)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s session) run(ctx context.Context, output *screen, program, args string) exit.Code {
	commandLine := append([]string{program, "--kubeconfig=" + s.kubeconfig, "--namespace=" + s.namespace}, strings.Split(args, " ")...)
	return Run(ctx, "test", commandLine, genericiooptions.IOStreams{In: strings.NewReader(""), Out: output, ErrOut: output})
}

// start runs a command in the background. The function that it returns checks how that ends.
func (s session) start(args string) (output *screen, expect func(exit.Code, string)) {
	output, ended := &screen{}, make(chan exit.Code, 1)
	go func() { ended <- s.run(s.Context(), output, "kubectl-windlass", args) }()
	return output, func(want exit.Code, inOutput string) {
		s.Helper()
		if code := <-ended; code != want || !strings.Contains(output.String(), inOutput) {
			s.Errorf("%s: got %d, want %d and %q in:\n%s", args, code, want, inOutput, output)
		}
	}
}

func (s session) expect(args string, want exit.Code, inOutput string) string {
	s.Helper()
	output, expect := s.start(args)
	expect(want, inOutput)
	return output.String()
}

func (s session) get(object client.Object, name string) {
	s.Helper()
	testenv.Must(s.T, control.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object))
}

// setStatus merges YAML into an object's status.
func (s session) setStatus(object client.Object, name, status string) {
	s.Helper()
	s.get(object, name)
	patch, err := yaml.YAMLToJSON([]byte("status: " + status))
	testenv.Must(s.T, err)
	testenv.Must(s.T, control.Status().Patch(s.Context(), object, client.RawPatch(client.Merge.Type(), patch)))
}

func condition(kind, status, reason, message string) string {
	return "{type: " + kind + ", status: '" + status + "', reason: " + reason + ", message: \"" + message + "\", observedGeneration: 1, lastTransitionTime: '2020-01-01T00:00:00Z'}"
}
