package journeys

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/e2e-framework/pkg/features"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/harness"
)

type monitoringJourney struct{ prometheus prometheus.API }

// It runs alone, since other journeys stop the S3 server and the operators.
func TestMonitoring(t *testing.T) {
	cluster := harness.Connect(t, harness.DevelopmentCluster)
	whole := &harness.Scope{TB: t, Cluster: cluster}
	j := monitoringJourney{whole.StartPrometheus(monitoringFiles(whole, "alerts.yaml")...)}
	cluster.Run(t, features.New("monitoring").
		Assess("sees a backed-up server and a split network", harness.Step(j.start)).
		Assess("has data for every panel and variable", harness.Step(j.checkDashboards)).
		Assess("has every metric that an alert names", harness.Step(j.checkAlerts)).
		Assess("empties its folder", harness.Step(func(s *harness.Scope) {
			s.Delete(&databasev1.Postgresql{}, "shop")
			s.WaitGone(&databasev1.Postgresql{}, "shop")
			s.DevBucket().Remove(s.Namespace + "/")
		})))
}

func monitoringFiles(s *harness.Scope, name string) []string {
	files, err := filepath.Glob(filepath.Join(harness.RepositoryPath(s, "deploy", "charts"), "*", "monitoring", name))
	if err != nil || len(files) == 0 {
		s.Fatalf("no chart has %s: %v", name, err)
	}
	return files
}

func (j monitoringJourney) start(s *harness.Scope) {
	s.CopyDevS3Secret()
	s.Apply(`
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: shop}
spec: {instances: 2}
---
apiVersion: database.windlass.dev/v1
kind: RestoreDrill
metadata: {name: proof}
spec: {postgresql: shop}
---
apiVersion: bitcoin.windlass.dev/v1
kind: BitcoinNetwork
metadata: {name: net}
spec: {nodes: 2}
---
apiVersion: chaos.windlass.dev/v1
kind: Monkey
metadata: {name: barred}
spec: {count: 1, selector: app=none}`)
	s.ApplySample("book.yaml")
	s.ApplyBackup("full", databasev1.BackupFull, harness.Archive{Server: "shop", Path: s.Namespace, Secret: harness.DevS3})
	s.ApplyScenario("split", "net", "partition: {groups: [[0], [1]]}", "mine: {node: 1}")
	s.WaitScenario("split")
	for _, fact := range []string{
		`windlass_bitcoin_network_forks{namespace=%q} == 2`,
		`sum(windlass_postgresql_instance_healthy{namespace=%q, postgresql="shop"}) == 2`,
		`time() - windlass_postgresql_run_last_success_timestamp_seconds{namespace=%q, kind="RestoreDrill"} < 60`,
		`time() - windlass_postgresql_archive_end_timestamp_seconds{namespace=%q} < 120`,
	} {
		s.Eventually(fact, harness.Patience, func() error { return j.hasData(s, fmt.Sprintf(fact, s.Namespace)) })
	}
}

// hasData fails unless a query returns a number.
func (j monitoringJourney) hasData(s *harness.Scope, query string) error {
	result, _, err := j.prometheus.Query(s.Context(), query, time.Time{})
	samples, _ := result.(model.Vector)
	if err != nil || !slices.ContainsFunc(samples, func(sample *model.Sample) bool { return !math.IsNaN(float64(sample.Value)) }) {
		return errors.Join(err, fmt.Errorf("no data for %s", query))
	}
	return nil
}

// dashboard is the part of Grafana's model that holds queries.
type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Type, Title string
		Targets     []struct{ Expr, LegendFormat string }
	}
}

var (
	labelValuesCall = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	legendLabel     = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

func (j monitoringJourney) checkDashboards(s *harness.Scope) {
	chosen := map[string]string{"namespace": s.Namespace, "postgresql": "shop", "network": "net", "job": "postgresql-operator|webhooks"}
	replacements := []string{"$__rate_interval", "5m", "$__range", "1h"}
	for name, value := range chosen {
		replacements = append(replacements, "$"+name, value)
	}
	var queries []string
	for _, file := range monitoringFiles(s, "dashboard.json") {
		content, err := os.ReadFile(file)
		s.Must(err)
		var board dashboard
		s.Must(json.Unmarshal(content, &board))
		for _, variable := range board.Templating.List {
			if call := labelValuesCall.FindStringSubmatch(variable.Query); call != nil {
				queries = append(queries, withLabel(call[1], call[2], chosen[variable.Name]))
			} else if variable.Type != "datasource" {
				s.Errorf("the variable %s of %s cannot be checked", variable.Name, file)
			}
		}
		for _, panel := range board.Panels {
			if len(panel.Targets) == 0 && panel.Type != "row" {
				s.Errorf("the panel %q of %s has no query", panel.Title, file)
			}
			for _, target := range panel.Targets {
				query := target.Expr
				for _, label := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
					query = withLabel(query, label[1], ".+")
				}
				queries = append(queries, query)
			}
		}
	}
	fill := strings.NewReplacer(replacements...)
	s.Eventually("the dashboards", time.Minute, func() (err error) {
		for _, query := range queries {
			err = errors.Join(err, j.hasData(s, fill.Replace(query)))
		}
		return err
	})
	s.Logf("%d queries return data", len(queries))
}

// withLabel keeps those of a query's series whose label matches a pattern.
func withLabel(query, label, pattern string) string {
	return fmt.Sprintf(`label_replace(%s, "matches", "yes", %q, %q) and on (matches) label_replace(vector(1), "matches", "yes", "", "")`, query, label, pattern)
}

var (
	// In the rules, only metrics and functions have an underscore in their names.
	nameInRule = regexp.MustCompile(`\b(up|[a-z]+_[a-z_]+)\b(\(|\{[^}]*\})?`)
	jobMatcher = regexp.MustCompile(`job="[^"]*"`)
)

func (j monitoringJourney) checkAlerts(s *harness.Scope) {
	loaded, err := j.prometheus.Rules(s.Context(), nil)
	s.Must(err)
	for _, group := range loaded.Groups {
		for _, rule := range group.Rules {
			alert := rule.(prometheus.AlertingRule)
			if alert.Health != prometheus.RuleHealthGood {
				s.Errorf("%s is %s: %s", alert.Name, alert.Health, alert.LastError)
			}
			for _, name := range nameInRule.FindAllStringSubmatch(alert.Query, -1) {
				if name[2] == "(" {
					continue
				}
				if err := j.hasData(s, name[1]+"{"+jobMatcher.FindString(name[2])+"}"); err != nil {
					s.Errorf("%s: %v", alert.Name, err)
				}
			}
		}
	}
	// The namespace does not allow Monkeys. Nothing else in it is wrong, the partition included. A volume on kind is
	// as full as the machine's disk.
	s.Eventually("one pending alert", time.Minute, func() error {
		others, _, err := j.prometheus.Query(s.Context(),
			fmt.Sprintf(`ALERTS{namespace=%q, name!="barred", alertname!="WindlassPostgresqlDiskFilling"}`, s.Namespace), time.Time{})
		if err == nil && others.String() != "" {
			err = fmt.Errorf("there are also %s", others)
		}
		return errors.Join(err, j.hasData(s, fmt.Sprintf(`ALERTS{namespace=%q, alertname="WindlassChaosResourceStalled", name="barred"}`, s.Namespace)))
	})
}
