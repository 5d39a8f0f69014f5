package integration

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
)

// A cluster has one APIService for the group, so the tests share one explorer.
func TestExplorer(t *testing.T) {
	e := startExplorer(t)
	for name, test := range map[string]func(*testing.T, *fixture){
		"discovery": testDiscovery, "access": testAccess, "bad input": testBadInput,
		"objects": testObjects, "paging": testPaging, "failures": testFailures, "confined": testConfined,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, &fixture{T: t, running: e, namespace: cluster.Namespace(t)})
		})
	}
}

type running struct {
	address, health string
	// nodes maps namespace/pod to the address of its RPC port.
	nodes sync.Map
}

func (e *running) open(_ context.Context, port reach.Port) (string, func(), error) {
	address, _ := e.nodes.Load(port.Namespace + "/" + port.Pod)
	return address.(string), func() {}, nil
}

// The chart's Service, APIService and binding in kube-system, for a server on loopback.
const installation = `
apiVersion: v1
kind: Service
metadata: {name: explorer, namespace: windlass-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.explorer.windlass.dev}
spec:
  group: explorer.windlass.dev
  version: v1
  groupPriorityMinimum: 1000
  versionPriority: 100
  service: {name: explorer, namespace: windlass-system, port: %s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: explorer, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: User, name: windlass-explorer}]`

func startExplorer(t *testing.T) *running {
	e := &running{address: testenv.FreeAddress(), health: testenv.FreeAddress()}
	host, port, _ := net.SplitHostPort(e.address)
	config := cluster.AsChart(t, "explorer")
	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, "", fmt.Sprintf(installation, port)))
	f := &fixture{T: t, running: e, namespace: "kube-system"}
	f.await("get", "configmap", "extension-apiserver-authentication", "--as="+config.Impersonate.UserName)

	testenv.Must(t, os.Setenv("POD_NAMESPACE", testenv.SystemNamespace))
	component := explorer.Component(e.open)
	testenv.Launch(t, config, testenv.WithFlags(t, component, "--webhook-host="+host, "--webhook-port="+port, "--drain=0s"), startup.Options{HealthAddress: e.health})
	f.await("get", "bitcoinblocks")
	return e
}

// fixture is one test and its namespace.
type fixture struct {
	*testing.T
	*running
	namespace string
}

// tryKubectl returns warnings and errors too.
func (f *fixture) tryKubectl(arguments ...string) (string, error) {
	home := f.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	testenv.Must(f.T, os.WriteFile(kubeconfig, cluster.Environment.KubeConfig, 0o600))
	command := exec.CommandContext(f.Context(), "kubectl", append([]string{"--kubeconfig", kubeconfig, "--cache-dir", home, "--namespace", f.namespace}, arguments...)...)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(arguments, " "), err, output)
	}
	return string(bytes.TrimSpace(output)), err
}

func (f *fixture) kubectl(arguments ...string) string {
	f.Helper()
	output, err := f.tryKubectl(arguments...)
	testenv.Must(f.T, err)
	return output
}

func (f *fixture) await(arguments ...string) (output string) {
	f.Helper()
	testenv.Eventually(f.T, func() (err error) {
		output, err = f.tryKubectl(arguments...)
		return err
	})
	return output
}

// says compares with runs of white space made one.
func (f *fixture) says(got string, wanted ...string) {
	f.Helper()
	for _, text := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), text) {
			f.Errorf("%q is not in:\n%s", text, got)
		}
	}
}

// query is a request as its URL has it.
type query struct {
	labels, fields, next string
	limit                int64
}

// warnings collects those of one request.
type warnings struct{ strings.Builder }

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.WriteString(text + "\n")
}

func (f *fixture) list(into client.ObjectList, q query) (warned string, err error) {
	config, collected := cluster.Config(), &warnings{}
	config.WarningHandlerWithContext = collected
	user, err := client.New(config, client.Options{Scheme: cluster.Scheme(), Mapper: cluster.RESTMapper()})
	testenv.Must(f.T, err)
	err = user.List(f.Context(), into, &client.ListOptions{
		Namespace: f.namespace, Limit: q.limit, Continue: q.next, Raw: &metav1.ListOptions{LabelSelector: q.labels, FieldSelector: q.fields},
	})
	return collected.String(), err
}

func (f *fixture) blocks(q query) (list explorerv1.BitcoinBlockList) {
	f.Helper()
	_, err := f.list(&list, q)
	testenv.Must(f.T, err)
	return list
}

func (f *fixture) transactions(q query) (list explorerv1.BitcoinTransactionList) {
	f.Helper()
	_, err := f.list(&list, q)
	testenv.Must(f.T, err)
	return list
}

// allBlocks follows a list to its end.
func (f *fixture) allBlocks(q query) (all []explorerv1.BitcoinBlock) {
	f.Helper()
	for {
		page := f.blocks(q)
		if all, q.next = append(all, page.Items...), page.Continue; q.next == "" {
			return all
		}
	}
}

// allIDs follows a list of transactions to its end.
func (f *fixture) allIDs(q query) (ids []string) {
	f.Helper()
	for {
		page := f.transactions(q)
		for _, tx := range page.Items {
			ids = append(ids, tx.TxID)
		}
		if q.next = page.Continue; q.next == "" {
			return ids
		}
	}
}

func (f *fixture) get(into client.Object, name string) error {
	return cluster.Get(f.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, into)
}
