package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"windlass.dev/e2e/harness"
)

// TestExplorer times whole kubectl commands on a chain of 5,000 blocks, the last of which hold 1,000 payments.
func TestExplorer(t *testing.T) {
	const height = 5000
	n := &network{Scope: harness.Connect(t, harness.DevelopmentCluster).NewScope(t)}
	n.create(1)
	n.play(1, "mine: {blocks: 4790}", "load: {transactions: 1000, address: "+payee+", confirmations: 1}")
	var kubectl harness.Kubectl
	var reached int
	_, err := fmt.Sscan(kubectl.Run(n.Scope, "get", "btcblock", "tip", "--output=jsonpath={.height}"), &reached)
	n.Must(err)
	n.play(1, fmt.Sprintf("mine: {blocks: %d}", height-reached))
	payments := []string{"btctx", "--selector=coinbase=false,height>4990"}
	payment, _, _ := strings.Cut(kubectl.Run(n.Scope, append([]string{"get", "--no-headers"}, payments...)...), " ")

	var rows []row
	report := "| `kubectl get`, median (range) | Rows | Time |\n|---|---|---|\n"
	for _, command := range []struct {
		name string
		// least is the number of rows that it must print.
		least int
		args  []string
	}{
		{"The BitcoinNetwork, as a floor", 1, []string{"btcnet", string(networkName)}},
		{"One block", 1, []string{"btcblock", "2500"}},
		{"One transaction", 1, []string{"btctx", payment}},
		{"A page of blocks", 500, []string{"btcblock", "--selector=height>4500"}},
		{"All blocks", height + 1, []string{"btcblock"}},
		{"The payments, with their fees", 1000, payments},
		{"All transactions", height + 1001, []string{"btctx"}},
		{"A search of the chain for an address", 1000, []string{"btctx", "--field-selector=address=" + payee}},
	} {
		r, printed := row{Name: command.name, Unit: "s", Runs: map[string][]float64{}}, 0
		for range *runs {
			began := time.Now()
			output := kubectl.Run(n.Scope, append([]string{"get", "--no-headers"}, command.args...)...)
			r.Runs[windlass.name] = append(r.Runs[windlass.name], time.Since(began).Seconds())
			if printed = strings.Count(output, string(networkName)); printed < command.least {
				t.Fatalf("%s: %d rows, want %d", r.Name, printed, command.least)
			}
		}
		rows, report = append(rows, r), report+fmt.Sprintf("| %s | %d | %s |\n", r.Name, printed, r.cell(windlass.name))
	}
	t.Log("\n" + report)
	writeReport(t, "explorer", rows, map[string]string{".md": report})
}
