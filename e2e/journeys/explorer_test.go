package journeys

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/pkg/features"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

func TestExplorer(t *testing.T) {
	t.Parallel()
	const network, payee = bitcoinv1.NetworkName("explored"), "bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080"
	var kubectl harness.Kubectl
	var paid bitcoinv1.StepStatus
	expect := func(s *harness.Scope, want string, args ...string) {
		s.Helper()
		s.Eventually("kubectl "+strings.Join(args, " "), harness.Patience, func() error {
			if ran := kubectl.Try(s, "", args...); !strings.Contains(strings.Join(strings.Fields(ran.Stdout+" "+ran.Stderr), " "), want) {
				return fmt.Errorf("got %+v, want %q", ran, want)
			}
			return nil
		})
	}
	harness.Run(t, features.New("explorer").
		Assess("shows what a scenario did", harness.Step(func(s *harness.Scope) {
			s.Apply("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinNetwork\nmetadata: {name: explored}\nspec: {nodes: 2, storage: {ephemeral: true}}")
			s.ApplyScenario("payments", network, "pay: {address: "+payee+", amount: '1.5', confirmations: 1}", "pay: {address: "+payee+", amount: '0.5'}")
			results := s.WaitScenario("payments")
			paid = results[0]

			// On a busy machine, a node can miss the explorer's deadline.
			s.Eventually("the whole chain", harness.Patience, func() error {
				ran := kubectl.Try(s, "", "get", "bitcoinblocks", "--chunk-size=60", "--no-headers")
				rows := strings.Split(strings.TrimSpace(ran.Stdout), "\n")
				if top := strings.Fields(rows[0]); len(rows) != 202 || top[0] != "explored."+paid.Blocks[0] || top[1] != "201" || top[2] != "2" {
					return fmt.Errorf("there are %d rows, from %v. %s", len(rows), top, ran.Stderr)
				}
				return nil
			})
			expect(s, "explored."+results[1].TxID+" mempool", "get", "bitcointransactions", "--selector=state=mempool")
			expect(s, paid.Blocks[0]+" "+strconv.Itoa(1.5e8), "get", "btctx", paid.TxID, `--output=jsonpath={.block} {.outputs[?(@.address=="`+payee+`")].satoshis}`)
			expect(s, "the number of blocks before this one", "explain", "bitcoinblocks.height")
			if all := kubectl.Run(s, "get", "all"); strings.Contains(all, "explorer.windlass.dev") {
				s.Errorf("kubectl get all has blocks:\n%s", all)
			}
		})).
		Assess("serves those with Kubernetes' own roles, and nobody else", harness.Step(func(s *harness.Scope) {
			expect(s, "Forbidden", "get", "btcblock", "tip", "--as=stranger")
			for _, role := range []string{"view", "edit", "admin"} {
				kubectl.Run(s, "create", "rolebinding", role, "--clusterrole="+role, "--user=may-"+role)
				expect(s, paid.Blocks[0], "get", "btcblock", "tip", "--as=may-"+role)
			}
		})).
		Assess("goes on when a node hangs", harness.Step(func(s *harness.Scope) {
			var pod corev1.Pod
			s.Get(&pod, network.Node(0))
			faults.Signal(s, &pod, "STOP", faults.Everything)
			defer faults.Signal(s, &pod, "CONT", faults.Everything)
			expect(s, "node=1", "get", "btcblock", "201", "--show-labels")
			expect(s, "node 0 does not answer in time", "get", "btcblock", "--selector=node=0")
			expect(s, "bitcointransactions", "api-resources", "--api-group=explorer.windlass.dev")
		})).
		Assess("does not hold up a namespace that has blocks", harness.Step(func(s *harness.Scope) {
			s.In("").Delete(&corev1.Namespace{}, s.Namespace)
			s.In("").WaitGone(&corev1.Namespace{}, s.Namespace)
		})))
}
