package soak

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"windlass.dev/e2e/harness"
)

// killer runs an operator as a process, which spares each restart the kubelet's back-off and the wait for the Lease.
// The operator reaches the API server through the killer, which so knows when it is at work.
type killer struct {
	*harness.Scope
	// stride is about the mean number of writes between kills.
	stride  float64
	random  *rand.Rand
	current atomic.Pointer[life]
	// errands run between a kill and the next start.
	errands chan func()

	mu    sync.Mutex
	phase string
	kills map[string]int
}

// life is one process, and the moment of its end.
type life struct {
	kill context.CancelFunc
	// writesLeft counts down to the write that sets the kill off.
	writesLeft atomic.Int32
	moment     moment
	delay      time.Duration
}

type moment int

const (
	// beforeWrite loses the record of what the operator has just done elsewhere.
	beforeWrite moment = iota
	// beforeAnswer lets the write through, and nothing that would follow it.
	beforeAnswer
	// soonAfter falls into the SQL or RPC calls that follow the write.
	soonAfter
	moments
)

const longestDelay = 150 * time.Millisecond

// startKiller takes the place of the component's Deployment, for one namespace and with its rights, until the test ends.
func startKiller(s *harness.Scope, component string, stride float64) *killer {
	k := &killer{Scope: s, stride: stride, random: rand.New(rand.NewPCG(*seed, 0)), errands: make(chan func()), kills: map[string]int{}}
	program, operator := harness.BuildOperator(s, component), component+"-operator"
	arguments := append(s.StandInFor(operator), "--namespaces="+s.Namespace, "--kubeconfig="+k.serveAPI(operator))
	folder := harness.RepositoryPath(s, "artifacts", s.Name())
	s.Must(os.MkdirAll(folder, 0o750))
	logs, err := os.Create(filepath.Join(folder, operator+".log"))
	s.Must(err)
	var lives sync.WaitGroup
	lives.Go(func() {
		defer logs.Close()
		for s.Context().Err() == nil && k.live(program, arguments, logs) {
			select {
			case errand := <-k.errands:
				errand()
			default:
			}
		}
	})
	s.Cleanup(lives.Wait)
	return k
}

// live runs the operator once, and reports whether it lasted until it was killed.
func (k *killer) live(program string, arguments []string, logs io.Writer) bool {
	ctx, kill := context.WithCancel(k.Context())
	defer kill()
	l := &life{kill: kill, moment: moment(k.random.IntN(int(moments))), delay: time.Duration(k.random.Int64N(int64(longestDelay)))}
	// Most lives are short. A few are long, so that work that takes many writes in a row ends too.
	l.writesLeft.Store(int32(1 + k.random.ExpFloat64()*k.stride))
	k.current.Store(l)
	process := exec.CommandContext(ctx, program, arguments...) // The context's end sends SIGKILL.
	process.Env, process.Stderr = append(os.Environ(), "POD_NAMESPACE="+harness.SystemNamespace), logs
	if err := process.Run(); ctx.Err() == nil {
		k.Errorf("the operator ended by itself: %v", err)
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.kills[k.phase]++
	fmt.Fprintf(logs, "killed at %s, during %s\n", time.Now().Format(time.StampMilli), k.phase)
	return true
}

// serveAPI returns a kubeconfig that leads through the killer. The credentials are the operator's, and the proxy has none.
func (k *killer) serveAPI(operator string) (kubeconfig string) {
	k.Apply(fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: port-forward}
rules: [{apiGroups: [""], resources: [pods/portforward], verbs: [create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: port-forward}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: port-forward}
subjects: [{kind: ServiceAccount, namespace: %s, name: %s}]`, harness.SystemNamespace, operator))
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(6 * 3600))}}
	token, err := k.Clientset.CoreV1().ServiceAccounts(harness.SystemNamespace).CreateToken(k.Context(), operator, request, metav1.CreateOptions{})
	k.Must(err)

	anonymous := rest.AnonymousClientConfig(k.Config)
	anonymous.NextProtos = []string{"http/1.1"} // A port forward upgrades its connection.
	address, err := url.Parse(anonymous.Host)
	k.Must(err)
	proxy, silent := httputil.NewSingleHostReverseProxy(address), log.New(io.Discard, "", 0)
	proxy.ErrorLog = silent
	proxy.Transport, err = rest.TransportFor(anonymous)
	k.Must(err)
	server := httptest.NewUnstartedServer(k.ambush(proxy))
	server.Config.ErrorLog = silent
	server.StartTLS()
	k.Cleanup(server.Close)

	kubeconfig = filepath.Join(k.TempDir(), "kubeconfig")
	k.Must(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"killer": {Server: server.URL, CertificateAuthorityData: certificateOf(server)}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"killer": {Token: token.Status.Token}},
		Contexts:  map[string]*clientcmdapi.Context{"killer": {Cluster: "killer", AuthInfo: "killer"}}, CurrentContext: "killer",
	}, kubeconfig))
	return kubeconfig
}

func certificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// ambush passes requests on, and kills the operator at the write that was drawn for it.
func (k *killer) ambush(api http.Handler) http.HandlerFunc {
	return func(answer http.ResponseWriter, request *http.Request) {
		l, path := k.current.Load(), request.URL.Path
		writes := request.Method != http.MethodGet && !strings.Contains(path, "/events") && !strings.HasSuffix(path, "/portforward")
		switch {
		case !writes || l.writesLeft.Add(-1) != 0:
			api.ServeHTTP(answer, request)
		case l.moment == soonAfter:
			time.AfterFunc(l.delay, l.kill)
			api.ServeHTTP(answer, request)
		case l.moment == beforeAnswer:
			api.ServeHTTP(httptest.NewRecorder(), request)
			fallthrough
		case l.moment == beforeWrite:
			l.kill()
			_, _ = io.Copy(io.Discard, request.Body) // Only then does the server notice that the connection has ended.
			<-request.Context().Done()
		}
	}
}

// enter names the phase under which kills are counted from now on.
func (k *killer) enter(phase string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.phase = phase
}

func (k *killer) tally() (total int, byPhase map[string]int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, count := range k.kills {
		total += count
	}
	return total, maps.Clone(k.kills)
}

// whileDown does something between the next kill and the restart. An operator that has run out of work is killed at rest.
func (k *killer) whileDown(do func()) {
	done := make(chan struct{})
	defer close(done)
	for deadline := time.Now().Add(harness.Patience); time.Now().Before(deadline); k.current.Load().kill() {
		select {
		case k.errands <- func() { <-done }:
			do()
			return
		case <-time.After(1500 * time.Millisecond):
		}
	}
	k.Fatal("the operator is not being restarted")
}
