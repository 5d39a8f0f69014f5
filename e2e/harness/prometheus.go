package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
)

// StartPrometheus runs Prometheus on loopback until the step ends. It scrapes every component each second, with the
// labels that the charts' PodMonitors give, and evaluates the rule files.
func (s *Scope) StartPrometheus(ruleFiles ...string) prometheus.API {
	s.Helper()
	RunTool(s, DevelopmentCluster, "install", "prometheus")
	config := "global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files:\n"
	for _, file := range ruleFiles {
		config += fmt.Sprintf("- %q\n", file)
	}
	config += "scrape_configs:\n- job_name: windlass\n  honor_labels: true\n  static_configs:\n" + s.In(SystemNamespace).scrapeTargets()
	folder := s.TempDir()
	configFile := filepath.Join(folder, "prometheus.yaml")
	s.Must(os.WriteFile(configFile, []byte(config), 0o600))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	s.Must(listener.Close())
	address := listener.Addr().String()
	server := exec.CommandContext(s.Context(), "prometheus",
		"--config.file", configFile, "--storage.tsdb.path", folder, "--web.listen-address", address, "--log.level", "warn")
	server.Stderr = s.Output()
	s.Must(server.Start())
	s.Cleanup(func() { _ = server.Wait() }) // The end of the context has killed it.

	connection, err := api.NewClient(api.Config{Address: "http://" + address})
	s.Must(err)
	client := prometheus.NewAPI(connection)
	s.Eventually("Prometheus to start", time.Minute, func() error {
		_, err := client.Rules(s.Context(), nil)
		return err
	})
	return client
}

func (s *Scope) scrapeTargets() (targets string) {
	s.Helper()
	for _, pod := range s.Pods(nil) {
		for _, port := range pod.Spec.Containers[0].Ports {
			if port.Name == "metrics" && pod.DeletionTimestamp == nil {
				targets += fmt.Sprintf("  - {targets: [%q], labels: {job: %q, namespace: %q, pod: %q}}\n",
					s.PortForward(pod.Name, int(port.ContainerPort)), pod.Labels["app.kubernetes.io/name"], pod.Namespace, pod.Name)
			}
		}
	}
	return targets
}
