package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

const admissionRequests = 300

// TestAdmission sends each request, in turns, to a namespace that the service checks and to one that it does not.
func TestAdmission(t *testing.T) {
	cluster := harness.Connect(t, harness.DevelopmentCluster)
	checked, bare := cluster.NewScope(t), cluster.NewScope(t)
	harness.RunTool(t, harness.DevelopmentCluster, "deploy", "webhooks", "", "--set", "namespaces={"+checked.Namespace+"}")
	t.Cleanup(func() { harness.RunTool(t, harness.DevelopmentCluster, "deploy", "webhooks") })
	checked.Eventually("the old replicas to go", harness.Patience, func() error {
		if pods := checked.In(harness.SystemNamespace).Pods(client.MatchingLabels{"app.kubernetes.io/name": "webhooks"}); len(pods) != 2 {
			return fmt.Errorf("there are %d", len(pods))
		}
		return nil
	})

	var rows []row
	var text strings.Builder
	text.WriteString("| Creation, as a dry run | With the service | Without | Added | Target |\n|---|---|---|---|---|\n")
	for _, request := range [][3]string{
		{"database.windlass.dev/v1", "Postgresql", "{storage: {storageClassName: standard}}"},
		{"bitcoin.windlass.dev/v1", "BitcoinNetwork", "{}"},
		{"library.windlass.dev/v2", "Book", "{title: a, authors: [b], isbn: 0-14-043944-7}"},
		{"library.windlass.dev/v1", "Greeting", "{message: a}"},
		{"chaos.windlass.dev/v1", "Monkey", "{selector: a=b, schedule: '0 9 * * *'}"},
	} {
		r := row{Name: request[1], Unit: "ms", Target: 5, Runs: map[string][]float64{}}
		for range admissionRequests {
			for series, s := range map[string]*harness.Scope{"checked": checked, "bare": bare} {
				began := time.Now()
				s.Must(s.TryApply(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\nspec: %s", request[0], request[1], request[2]), client.DryRunAll))
				r.Runs[series] = append(r.Runs[series], time.Since(began).Seconds()*1000)
			}
		}
		added := r.median("checked") - r.median("bare")
		fmt.Fprintf(&text, "| %s | %.1f ms | %.1f ms | %.1f ms | < 5 %s |\n", r.Name, r.median("checked"), r.median("bare"), added, verdicts[added < r.Target])
		rows = append(rows, r)
	}
	writeReport(t, "admission", rows, map[string]string{".md": text.String()})
}
