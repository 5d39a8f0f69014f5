package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

const networkName = bitcoinv1.NetworkName("net")

var ephemeral = flag.Bool("ephemeral", false, "give Bitcoin nodes, and their floor, no volumes")

// network is a BitcoinNetwork in a namespace of its own.
type network struct {
	*harness.Scope
	scenarios, killed int
}

func (n *network) apply(nodes int, more string) {
	n.Apply(fmt.Sprintf("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinNetwork\nmetadata: {name: %s}\nspec: {nodes: %d, storage: {ephemeral: %t}, %s}",
		networkName, nodes, *ephemeral, more))
}

// create returns how long it took from the apply until the network was Ready and Converged.
func (n *network) create(nodes int) time.Duration {
	began := time.Now()
	n.apply(nodes, "")
	n.await(converged)
	return time.Since(began)
}

func (n *network) remove() {
	n.Delete(&bitcoinv1.BitcoinNetwork{}, string(networkName))
	awaitEmpty(n.Scope)
}

func awaitEmpty(s *harness.Scope) {
	poll(s, func() bool { return len(s.Pods(nil)) == 0 })
	awaitNoVolumes(s)
}

// poll is late by at most 20 ms or a fiftieth.
func poll(s *harness.Scope, done func() bool) {
	s.Helper()
	for began := time.Now(); !done(); time.Sleep(max(time.Since(began)/50, 20*time.Millisecond)) {
		if time.Since(began) > 4*harness.Patience {
			s.Fatal("waited in vain")
		}
	}
}

func (n *network) await(passes func(bitcoinv1.BitcoinNetworkStatus) bool) {
	n.Helper()
	poll(n.Scope, func() bool {
		var network bitcoinv1.BitcoinNetwork
		n.Get(&network, string(networkName))
		return network.Status.ObservedGeneration == network.Generation && passes(network.Status)
	})
}

func linked(status bitcoinv1.BitcoinNetworkStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, bitcoinv1.Linked)
}

func converged(status bitcoinv1.BitcoinNetworkStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, "Ready") && meta.IsStatusConditionTrue(status.Conditions, bitcoinv1.Converged)
}

func (n *network) links() (links int) {
	n.await(func(status bitcoinv1.BitcoinNetworkStatus) bool {
		for _, node := range status.Nodes {
			links += len(node.LinkedTo)
		}
		return true
	})
	return links / 2
}

// play returns the seconds from applying copies of a scenario until all are complete.
func (n *network) play(copies int, steps ...string) float64 {
	began, first := time.Now(), n.scenarios
	for ; n.scenarios < first+copies; n.scenarios++ {
		n.ApplyScenario(fmt.Sprint("s", n.scenarios), networkName, steps...)
	}
	for number := first; number < n.scenarios; number++ {
		poll(n.Scope, func() bool { return n.ScenarioComplete(&bitcoinv1.BitcoinScenario{}, fmt.Sprint("s", number)) })
	}
	return time.Since(began).Seconds()
}

func (n *network) pod(ordinal int) *corev1.Pod {
	var pod corev1.Pod
	n.Get(&pod, networkName.Node(ordinal))
	return &pod
}

// servingSince is when the node opened its RPC port, by its log. kind's nodes share this machine's clock.
func (n *network) servingSince(pod *corev1.Pod) time.Time {
	log, err := n.Clientset.CoreV1().Pods(n.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(n.Context())
	n.Must(err)
	var line struct{ Time time.Time }
	n.Must(json.Unmarshal(regexp.MustCompile(`\{.*"Serving RPC".*`).Find(log), &line))
	return line.Time
}

func (n *network) operatorCPU() (seconds float64) {
	metrics, err := operatorMetrics(n.Scope, bitcoinv1.Operator)
	n.Must(err)
	return number(n, `\nprocess_cpu_seconds_total (\S+)`, metrics)
}

func operatorMetrics(s *harness.Scope, deployment string) (string, error) {
	metrics, err := s.Clientset.CoreV1().Pods(harness.SystemNamespace).ProxyGet("http", s.OperatorPod(deployment).Name, "8080", "metrics", nil).DoRaw(s.Context())
	return string(metrics), err
}

// largestPod returns the largest working set of a node's pod, in MiB, as the kubelets count it.
func (n *network) largestPod() (largest float64) {
	time.Sleep(5 * time.Second)
	for _, worker := range faults.Workers {
		answer, err := n.Clientset.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", worker, "proxy/stats/summary").DoRaw(n.Context())
		n.Must(err)
		var summary struct {
			Pods []struct {
				PodRef struct{ Namespace string }
				Memory struct{ WorkingSetBytes float64 }
			}
		}
		n.Must(json.Unmarshal(answer, &summary))
		for _, pod := range summary.Pods {
			if pod.PodRef.Namespace == n.Namespace {
				largest = max(largest, pod.Memory.WorkingSetBytes/(1<<20))
			}
		}
	}
	return largest
}
