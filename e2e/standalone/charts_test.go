package standalone

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"windlass.dev/e2e/harness"
)

// These tests render the checkout's charts, and need no cluster.

func tryRender(t *testing.T, component, values string) (string, error) {
	return release{}.try(t, "helm", "template", component, harness.RepositoryPath(t, "deploy", "charts", component), "--set", values)
}

func render(t *testing.T, component, values string) string {
	t.Helper()
	rendered, err := tryRender(t, component, values)
	must(t, err)
	return rendered
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// decodeAll returns the objects of one kind, and refuses fields that T lacks.
func decodeAll[T any](tb testing.TB, rendered, kind string) (objects []T) {
	tb.Helper()
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			var object T
			must(tb, yaml.UnmarshalStrict([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	return objects
}

func decodeOne[T any](t *testing.T, rendered, kind string) T {
	t.Helper()
	objects := decodeAll[T](t, rendered, kind)
	if len(objects) != 1 {
		t.Fatalf("there are %d of the kind %s", len(objects), kind)
	}
	return objects[0]
}

func TestChartsRefuseBadValuesByName(t *testing.T) {
	cases := [][3]string{
		{"chaos", "replicas=two", "replicas"},
		{"chaos", "monitoring.podmonitor=true", "podmonitor"},
		{"chaos", "registry=https://r.test", "registry"},
		{"chaos", "imagePullSecrets={a}", "imagePullSecrets"},
		{"chaos", "certManager=true", "certManager"},
		{"chaos", "networkPolicy.metricsFrom[0].podselector.matchLabels.a=b", "podselector"},
		{"webhooks", "failurePolicy=Maybe", "failurePolicy"},
		{"postgresql", "postgres.images.16=postgres:16", "16"},
		{"postgresql", "networkPolicy.namespaces={a}", "networkPolicy.enabled"},
	}
	for _, component := range components {
		cases = append(cases, [3]string{component, "replicaCount=2", "replicaCount"})
	}
	for _, test := range cases {
		// The error's first line is the command, which names the key anyway.
		_, err := tryRender(t, test[0], test[1])
		if err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], test[2]) {
			t.Errorf("%s with %s: got %v", test[0], test[1], err)
		}
	}
}

func TestARegistryMovesTheDefaultImagesOnly(t *testing.T) {
	const moved = "registry=r.test:5000/team/"
	for _, test := range []struct {
		component, values string
		want              []string
	}{
		{"postgresql", "replicas=1", []string{"windlass.local/postgresql-operator:", "--postgres-18-image=postgres:18-trixie", "--pgbouncer-image=ghcr.io/"}},
		{"postgresql", moved, []string{
			"r.test:5000/team/postgresql-operator:", "--agent-image=r.test:5000/team/postgresql-operator:", "--pgbouncer-image=r.test:5000/team/pgbouncer:",
			"--postgres-17-image=r.test:5000/team/postgres:17-trixie", "--postgres-18-image=r.test:5000/team/postgres:18-trixie",
		}},
		{"postgresql", moved + ",image=own/operator:1,postgres.images.17=own/postgres:17,pgbouncer.image=own/pool:1", []string{
			"own/operator:1", "--agent-image=own/operator:1", "--postgres-17-image=own/postgres:17", "--pgbouncer-image=own/pool:1",
		}},
		{"bitcoin-network", moved + ",imagePullSecrets[0].name=a,imagePullSecrets[1].name=b", []string{
			"r.test:5000/team/bitcoin-network-operator:", "--core-image=r.test:5000/team/bitcoin:", "--image-pull-secrets=a,b",
		}},
		{"explorer", moved, []string{"r.test:5000/team/explorer:"}},
	} {
		container := decodeOne[appsv1.Deployment](t, render(t, test.component, test.values), "Deployment").Spec.Template.Spec.Containers[0]
		got := append([]string{container.Image}, container.Args...)
		for _, want := range test.want {
			if !slices.ContainsFunc(got, func(word string) bool { return strings.HasPrefix(word, want) }) {
				t.Errorf("%s with %s has %v, without %s", test.component, test.values, got, want)
			}
		}
	}
}

func TestAnEmptyListOfCallersAdmitsNobody(t *testing.T) {
	policy := decodeOne[networkingv1.NetworkPolicy](t, render(t, "chaos", "networkPolicy.enabled=true,networkPolicy.metricsFrom=null"), "NetworkPolicy")
	if len(policy.Spec.Ingress) > 0 {
		t.Errorf("the rules are %+v", policy.Spec.Ingress)
	}
}

// The Prometheus operator's own types would move the workspace's versions. These have the fields that the charts use.
type (
	monitoringObject[Spec any] struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta
		Spec     Spec
	}
	podMonitorSpec struct {
		JobLabel            string
		Selector            metav1.LabelSelector
		PodMetricsEndpoints []struct {
			Port        string
			HonorLabels bool
		}
	}
	ruleSpec struct {
		Groups []struct {
			Name, Interval string
			Rules          []struct {
				Alert, Record, Expr, For string
				KeepFiringFor            string `json:"keep_firing_for"`
				Labels, Annotations      map[string]string
			}
		}
	}
)

func TestMonitoringShipsEachChartsFiles(t *testing.T) {
	for _, component := range components {
		t.Run(component, func(t *testing.T) {
			rendered := render(t, component, "monitoring.podMonitor=true,monitoring.rules=true,monitoring.dashboards=true,monitoring.labels.release=mine")
			pod := decodeOne[appsv1.Deployment](t, rendered, "Deployment").Spec.Template
			monitor := decodeOne[monitoringObject[podMonitorSpec]](t, rendered, "PodMonitor")
			endpoint := monitor.Spec.PodMetricsEndpoints[0]
			if !labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(pod.Labels)) || pod.Labels[monitor.Spec.JobLabel] == "" ||
				!slices.ContainsFunc(pod.Spec.Containers[0].Ports, func(port corev1.ContainerPort) bool { return port.Name == endpoint.Port }) ||
				!endpoint.HonorLabels || monitor.Metadata.Labels["release"] != "mine" {
				t.Errorf("%+v does not fit %+v", monitor, pod)
			}
			if alerts := monitoringFile(t, component, "alerts.yaml"); alerts != nil {
				var want ruleSpec
				must(t, yaml.Unmarshal(alerts, &want))
				got := decodeOne[monitoringObject[ruleSpec]](t, rendered, "PrometheusRule")
				if len(want.Groups) == 0 || !reflect.DeepEqual(got.Spec, want) || got.Metadata.Labels["release"] != "mine" {
					t.Errorf("the rules are %+v, want %+v", got, want)
				}
			} else if strings.Contains(rendered, "kind: PrometheusRule") {
				t.Error("it has rules without a file")
			}
			if dashboard := monitoringFile(t, component, "dashboard.json"); dashboard != nil {
				got := decodeOne[corev1.ConfigMap](t, rendered, "ConfigMap")
				content := got.Data["windlass-"+component+".json"]
				if !json.Valid([]byte(content)) || strings.TrimSpace(content) != strings.TrimSpace(string(dashboard)) || got.Labels["grafana_dashboard"] != "1" {
					t.Errorf("the dashboard has the labels %v and %d of %d bytes", got.Labels, len(content), len(dashboard))
				}
			}
		})
	}
}

func monitoringFile(t *testing.T, component, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(harness.RepositoryPath(t, "deploy", "charts", component, "monitoring", name))
	if !errors.Is(err, fs.ErrNotExist) {
		must(t, err)
	}
	return content
}
