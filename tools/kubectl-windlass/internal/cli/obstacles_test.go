package cli

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/tools/kubectl-windlass/internal/cluster"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

func (s session) applyClaim(server, size string) {
	testenv.Must(s.T, testenv.ApplyYAML(s.Context(), control, s.namespace, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: `+server+`-pg-1, labels: {app.kubernetes.io/name: postgresql, app.kubernetes.io/instance: `+server+`}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: `+size+`}}}`))
}

func TestARestoreMindsTheVolumes(t *testing.T) {
	s := newShop(t)
	s.applyClaim("shop", "40Gi")
	s.expect("pg restore copy --from=shop --dry-run", exit.OK, "size: 40Gi")
	s.applyClaim("copy", "1Gi")
	s.expect("pg restore copy --from=shop", exit.Failed, "copy-pg-1 holds the data")
}

func TestABackupThatCouldNeverRunIsRefused(t *testing.T) {
	s := newShop(t)
	s.setStatus(&databasev1.Postgresql{}, "shop", "{archive: {history: null, window: null}}")
	s.expect("pg backup shop --name=mistyped --wait=false", exit.OK, "is created")
	s.expect("pg backup shop --credentials-secret=right", exit.Failed, "Backup mistyped is still trying")

	s.expect("pg hibernate shop --wait=false", exit.OK, "is asked to hibernate")
	s.expect("pg backup shop", exit.Failed, "hibernates")
	s.expect("pg restore copy --from=shop --live", exit.Failed, "hibernates")
}

func TestAStalledServerHibernates(t *testing.T) {
	s := newShop(t)
	stalled := func(node string) string {
		return `{instances: [{name: shop-pg-1, healthy: false, node: "` + node + `"}], conditions: [
  {type: Ready, status: 'False', reason: DiskFull, message: "no room ` + node + `", observedGeneration: 2, lastTransitionTime: '2020-01-01T00:00:00Z'}, ` +
			condition("Stalled", "True", "DiskFull", "") + `]}`
	}
	output, expect := s.start("pg hibernate shop")
	awaitOutput(t, output, "waiting for Postgresql shop")
	s.setStatus(&databasev1.Postgresql{}, "shop", stalled("worker"))
	awaitOutput(t, output, "no room worker")
	s.setStatus(&databasev1.Postgresql{}, "shop", stalled(""))
	expect(exit.OK, "Postgresql shop hibernates")
}

func TestAWatchReportsALostCluster(t *testing.T) {
	s := newShop(t)
	target, err := url.Parse(control.Environment.Config.Host)
	testenv.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(control.Environment.Config)
	testenv.Must(t, err)
	route := httptest.NewServer(proxy)
	defer route.Close()
	c, err := cluster.New(&rest.Config{Host: route.URL}, s.namespace)
	testenv.Must(t, err)
	c.Patience = time.Millisecond
	err = c.Follow(t.Context(), cluster.Query{Kind: kinds.Postgresql}, func([]client.Object) (bool, error) {
		route.Close()
		return false, nil
	})
	if exit.Of(err) != exit.Unreachable {
		t.Errorf("got %v", err)
	}
}
