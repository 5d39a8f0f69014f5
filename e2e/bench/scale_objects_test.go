package bench

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

var (
	objects      = flag.Int("objects", 1000, "servers on an API server without nodes, reached by way of a quarter and a half")
	peerProgram  = flag.String("peer-program", "", "CloudNativePG's operator/manager_<architecture>, for ScaleObjects")
	peerManifest = flag.String("peer-manifest", "", "its release's manifest")
	// Without nodes its Jobs never end, and it polls each every second, which leaves it ever less time for new servers.
	peerStep = flag.Duration("peer-step", time.Minute, "how long it gets for each step; its memory is then a lower bound")
)

// TestScaleObjects gives each operator, as a process, an API server of its own that has no nodes, and all servers in one namespace.
// No pod runs, so each gets as far as a server's first pod or Job, with all that comes before.
func TestScaleObjects(t *testing.T) {
	figures := &sheet{T: t, name: "scale-objects"}
	t.Run(windlass.name, func(t *testing.T) {
		o := startControlPlane(t, windlass, harness.RepositoryPath(t, "deploy/charts/postgresql/generated/crds"))
		o.start(exec.Command(harness.BuildOperator(t, "postgresql"), "--agent-image=none", "--leader-elect=false", "--health-address=0", "--metrics-address="+o.address))
		o.measure(figures, metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"})
	})
	t.Run(peer.name, func(t *testing.T) {
		if *alone || *peerProgram == "" || *peerManifest == "" {
			t.Skip("the peer needs -peer-program and -peer-manifest")
		}
		o := startControlPlane(t, peer, *peerManifest)
		// It insists on serving its webhooks, but none is registered.
		serving := &envtest.WebhookInstallOptions{}
		o.Must(serving.PrepWithoutInstalling())
		t.Cleanup(func() { o.Must(serving.Cleanup()) })
		for _, extension := range []string{".crt", ".key"} {
			o.Must(os.Symlink("tls"+extension, filepath.Join(serving.LocalServingCertDir, "apiserver"+extension)))
		}
		manager := exec.Command(*peerProgram, "controller", "--metrics-bind-address="+o.address, "--webhook-port="+strconv.Itoa(serving.LocalServingPort),
			"--max-concurrent-reconciles=10")
		manager.Dir = filepath.Dir(filepath.Dir(*peerProgram)) // It looks for itself in ./operator.
		manager.Env = []string{"OPERATOR_NAMESPACE=kube-system", "OPERATOR_IMAGE_NAME=none", "WEBHOOK_CERT_DIR=" + serving.LocalServingCertDir}
		o.start(manager)
		o.measure(figures, metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"})
	})
}

// loneOperator is an operator's process, and its API server.
type loneOperator struct {
	product
	*harness.Scope
	kubeconfig string
	// address is that of its metrics.
	address string
}

// startControlPlane installs the CRDs under a path, and ignores all else there.
func startControlPlane(t *testing.T, p product, crds string) *loneOperator {
	environment := &envtest.Environment{CRDDirectoryPaths: []string{crds}, ErrorIfCRDPathMissing: true, ControlPlaneStartTimeout: harness.Patience}
	environment.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "10.0.0.0/16")
	config, err := environment.Start()
	t.Cleanup(func() { _ = environment.Stop() }) // It kills what does not stop in time.
	if err != nil {
		t.Fatal(err)
	}
	o := &loneOperator{product: p, Scope: harness.ScopeOf(t, config, corev1.NamespaceDefault), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	o.Must(err)
	o.address = listener.Addr().String()
	o.Must(errors.Join(listener.Close(), os.WriteFile(o.kubeconfig, environment.KubeConfig, 0o600)))
	return o
}

func (o *loneOperator) start(process *exec.Cmd) {
	path := harness.RepositoryPath(o, "artifacts", "bench", "scale-objects-"+o.name+".log")
	o.Must(os.MkdirAll(filepath.Dir(path), 0o750))
	logs, err := os.Create(path)
	o.Must(err)
	process.Env, process.Stdout, process.Stderr = append(process.Env, "KUBECONFIG="+o.kubeconfig), logs, logs
	o.Must(process.Start())
	o.Cleanup(func() { _, _, _ = process.Process.Kill(), process.Wait(), logs.Close() })
	o.Eventually("the operator, whose log is "+path, time.Minute, func() error {
		_, err := o.metrics()
		return err
	})
}

func (o *loneOperator) metrics() (string, error) {
	answer, err := http.Get("http://" + o.address + "/metrics")
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	metrics, err := io.ReadAll(answer.Body)
	return string(metrics), err
}

func (o *loneOperator) usage() usage {
	metrics, err := o.metrics()
	o.Must(err)
	return usageIn(o, metrics)
}

// measure adds to the servers of the step before, so times are sums, and a cost that grows with the count shows.
func (o *loneOperator) measure(figures *sheet, workload metav1.TypeMeta) {
	spec, existing := o.spec(1, "postgres:17.10"), 0
	var took time.Duration
	for _, count := range []int{*objects / 4, *objects / 2, *objects} {
		began := time.Now()
		inParallel(o.Scope, count-existing, func(i int) error { return o.TryApply(o.manifest(serverName(existing+i), spec)) })
		reconciled := 0
		o.Eventually("a "+workload.Kind+" for each server", 5*harness.Patience, func() error {
			// A page of one item costs the API server little, and comes with the count of the rest.
			list := &metav1.PartialObjectMetadataList{TypeMeta: workload}
			o.Must(o.Client.List(o.Context(), list, client.Limit(1)))
			reconciled = len(list.Items) + int(ptr.Deref(list.RemainingItemCount, 0))
			if reconciled == count || o.name == peer.name && time.Since(began) > *peerStep {
				return nil
			}
			return fmt.Errorf("there are %d", reconciled)
		})
		took, existing = took+time.Since(began), count
		used := o.usage()
		figures.add(o.name, row{Name: fmt.Sprint("Servers reconciled, of ", count)}, float64(reconciled))
		if reconciled == count {
			figures.add(o.name, row{Name: fmt.Sprint(count, " reconciled"), Unit: "s"}, took.Seconds())
		}
		figures.add(o.name, row{Name: fmt.Sprint("Operator's CPU until ", count), Unit: "s"}, used.cpuSeconds)
		figures.add(o.name, row{Name: fmt.Sprint("Operator's memory at ", count), Unit: "MiB", Target: 1}, used.residentMiB)
	}
	if o.name == windlass.name {
		// Four times the count at four times the cost is linear. The fifth is for noise.
		for _, format := range []string{"%d reconciled", "Operator's CPU until %d", "Operator's memory at %d"} {
			figures.compare(fmt.Sprintf(format, *objects), fmt.Sprintf(format, *objects/4), 5)
		}
		o.awaitStatuses()
	}
	time.Sleep(*idle / 2) // Events are sent a little later.
	before := o.usage()
	time.Sleep(*idle)
	used := o.usage().since(before)
	figures.add(o.name, row{Name: "Operator's memory at rest", Unit: "MiB", Target: 1}, used.residentMiB)
	figures.add(o.name, row{Name: "Operator's CPU at rest", Unit: "ms/s"}, used.cpuSeconds*1000/idle.Seconds())
	figures.addWrites(o.name, fmt.Sprint("Requests that write in ", *idle, " at rest"), used.writes)
}

// awaitStatuses expects each server to say that it waits for its pod.
func (o *loneOperator) awaitStatuses() {
	o.Eventually("every status", harness.Patience, func() error {
		var list databasev1.PostgresqlList
		o.Must(o.Client.List(o.Context(), &list))
		for _, server := range list.Items {
			if !harness.IsTrue(&server, "Reconciling") || server.Status.Phase != databasev1.PhasePending || len(server.Status.Instances) != 1 {
				return fmt.Errorf("%s has %+v", server.Name, server.Status)
			}
		}
		return nil
	})
}
