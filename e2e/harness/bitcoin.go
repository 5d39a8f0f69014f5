package harness

import (
	"fmt"
	"strings"

	"github.com/btcsuite/btcd/rpcclient"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
)

// BitcoinClient returns a client of one node, with the credentials of the network's Secret, until the step ends.
func (s *Scope) BitcoinClient(network bitcoinv1.NetworkName, ordinal int) *rpcclient.Client {
	s.Helper()
	var secret corev1.Secret
	s.Get(&secret, network.RPC())
	node, err := rpcclient.New(&rpcclient.ConnConfig{
		Host: s.PortForward(network.Node(ordinal), bitcoinv1.RPCPort), HTTPPostMode: true,
		User: string(secret.Data["username"]), Pass: string(secret.Data["password"]), Certificates: secret.Data["ca.crt"],
	}, nil)
	s.Must(err)
	s.Cleanup(node.Shutdown)
	return node
}

// ApplyScenario applies a scenario whose steps are YAML mappings without their braces.
func (s *Scope) ApplyScenario(name string, network bitcoinv1.NetworkName, steps ...string) {
	s.Helper()
	s.Apply(fmt.Sprintf("apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinScenario\nmetadata: {name: %s}\nspec: {network: %s, steps: [{%s}]}",
		name, network, strings.Join(steps, "}, {")))
}

// ScenarioComplete reads a scenario and reports whether it is complete. One that has failed ends the test.
func (s *Scope) ScenarioComplete(scenario *bitcoinv1.BitcoinScenario, name string) bool {
	s.Helper()
	s.Get(scenario, name)
	if failed := meta.FindStatusCondition(scenario.Status.Conditions, bitcoinv1.Failed); failed != nil {
		s.Fatalf("scenario %s failed: %s", name, failed.Message)
	}
	return meta.IsStatusConditionTrue(scenario.Status.Conditions, bitcoinv1.Complete)
}

// WaitScenario waits until a scenario is complete, and returns the results of its steps.
func (s *Scope) WaitScenario(name string) []bitcoinv1.StepStatus {
	s.Helper()
	var scenario bitcoinv1.BitcoinScenario
	s.Eventually("scenario "+name, Patience, func() error {
		if !s.ScenarioComplete(&scenario, name) {
			return fmt.Errorf("it has %v", scenario.Status.Conditions)
		}
		return nil
	})
	return scenario.Status.Steps
}
