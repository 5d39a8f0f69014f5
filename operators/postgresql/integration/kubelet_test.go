package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/postgresql/internal/pgtest"
)

// kubelet runs a namespace's database pods as processes on loopback, with their own ServiceAccount's token.
// An image named "postgres:N..." stands for that major version's programs, and any other cannot be pulled.
type kubelet struct {
	t         *testing.T
	namespace string
	root      string
	bins      map[string]string

	mu   sync.Mutex
	pods map[types.UID]*pod
	// held pods are not started, as if their node were down.
	held map[string]bool
}

type pod struct {
	name, volume, runDir, bin string
	args, env                 []string
	agent                     *exec.Cmd
	ended                     chan struct{}
}

func startKubelet(t *testing.T, namespace string) *kubelet {
	k := &kubelet{t: t, namespace: namespace, root: pgtest.Directory(t), bins: map[string]string{}, pods: map[types.UID]*pod{}, held: map[string]bool{}}
	for _, major := range pgtest.Majors {
		k.bins[fmt.Sprint("postgres:", major)] = pgtest.Bin(t, major)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			_ = k.sync(ctx) // The next round tries again, and a lasting error fails the test that waits for its effect.
		}
	}()
	t.Cleanup(func() {
		<-ended
		for _, p := range k.pods {
			p.kill()
			// With -race in GOFLAGS, the agent is built with the detector too.
			if _, race, found := strings.Cut(k.log(p.name), "WARNING: DATA RACE"); found {
				t.Errorf("%s has a data race: %.3000s", p.name, race)
			}
		}
		if t.Failed() {
			k.showLogs()
		}
	})
	return k
}

func (k *kubelet) sync(ctx context.Context) error {
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	if err := errors.Join(cluster.List(ctx, &pods, client.InNamespace(k.namespace)), cluster.List(ctx, &claims, client.InNamespace(k.namespace))); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	var err error
	for _, object := range pods.Items {
		if strings.HasSuffix(object.Name, "-pg-upgrade") {
			err = errors.Join(err, k.runUpgradePod(ctx, &object, claims.Items))
		}
	}
	for _, claim := range claims.Items {
		index := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Name == claim.Name })
		switch {
		case index >= 0 && claim.Status.Phase != corev1.ClaimBound && !k.held[claim.Name]:
			claim.Status.Phase = corev1.ClaimBound
			err = errors.Join(err, cluster.Status().Update(ctx, &claim))
		case index >= 0:
			err = errors.Join(err, k.syncPod(ctx, &pods.Items[index], filepath.Join(k.root, string(claim.UID))))
		case claim.DeletionTimestamp != nil:
			claim.Finalizers = nil
			err = errors.Join(err, cluster.Update(ctx, &claim))
		}
	}
	return err
}

func (k *kubelet) syncPod(ctx context.Context, object *corev1.Pod, volume string) (err error) {
	if object.Spec.NodeName == "" {
		return cluster.SubResource("binding").Create(ctx, object, &corev1.Binding{Target: corev1.ObjectReference{Name: "node"}})
	}
	p := k.pods[object.UID]
	if p == nil && object.DeletionTimestamp == nil && k.held[object.Name] {
		return nil
	}
	if p == nil {
		if p, err = k.prepare(ctx, object, volume); err != nil {
			return err
		}
		k.pods[object.UID] = p
	}
	switch {
	case object.DeletionTimestamp != nil && p.running():
		return p.agent.Process.Signal(syscall.SIGTERM)
	case object.DeletionTimestamp != nil:
		delete(k.pods, object.UID)
		return cluster.Delete(ctx, object, client.GracePeriodSeconds(0), client.Preconditions{UID: &object.UID})
	case !p.running() && !k.held[p.name] && p.bin != "":
		return p.start(filepath.Join(k.root, p.name+".log"))
	}
	return nil
}

func (k *kubelet) prepare(ctx context.Context, object *corev1.Pod, volume string) (*pod, error) {
	container := object.Spec.Containers[0]
	image, _, _ := strings.Cut(container.Image, "-")
	p := &pod{name: object.Name, volume: volume, runDir: filepath.Join(k.root, string(object.UID)[:8]), bin: k.bins[image]}
	account := &corev1.ServiceAccount{}
	account.Namespace, account.Name = k.namespace, object.Spec.ServiceAccountName
	token := &authenticationv1.TokenRequest{}
	if p.bin != "" {
		object.Status.Phase = corev1.PodRunning
		if err := cluster.Status().Update(ctx, object); err != nil {
			return nil, err
		}
	}
	if err := cluster.SubResource("token").Create(ctx, account, token); err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(p.runDir, "kubeconfig")
	err := errors.Join(os.MkdirAll(volume, 0o700), clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"": {Server: cluster.Config().Host, CertificateAuthorityData: cluster.Config().CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"": {Token: token.Status.Token}},
		Contexts:  map[string]*clientcmdapi.Context{"pod": {}}, CurrentContext: "pod",
	}, kubeconfig), pgtest.Own(volume), pgtest.Own(p.runDir), pgtest.Own(kubeconfig))
	p.args = slices.Concat(container.Args, []string{"--volume=" + volume, "--run-dir=" + p.runDir, "--kubeconfig=" + kubeconfig, "--listen=127.0.0.1"})
	for _, flag := range []string{"--postgres-port", "--agent-port", "--health-port"} {
		p.args = append(p.args, flag, strconv.Itoa(pgtest.Port()))
	}
	// An EndpointSlice refuses a loopback address. This one is reserved for documentation, and nothing dials it.
	p.env = []string{"POD_NAMESPACE=" + k.namespace, "POD_UID=" + string(object.UID), "POD_IP=192.0.2.1", "NODE_NAME=node"}
	return p, err
}

func (p *pod) start(logPath string) error {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	agent, ended := pgtest.Command(p.bin, agentProgram, p.args...), make(chan struct{})
	agent.Env, agent.Stdout, agent.Stderr = append(agent.Env, p.env...), log, log
	if err := agent.Start(); err != nil {
		return err
	}
	p.agent, p.ended = agent, ended
	go func() {
		_ = agent.Wait() // Tests kill it.
		close(ended)
	}()
	return nil
}

func (p *pod) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return p.agent != nil
	}
}

// family returns the agent and its descendants, parents first.
func (p *pod) family() []int {
	if !p.running() {
		return nil
	}
	table, _ := exec.Command("ps", "-Ao", "pid=,ppid=").Output()
	family := []int{p.agent.Process.Pid}
	for index := 0; index < len(family); index++ {
		for line := range strings.Lines(string(table)) {
			var pid, parent int
			if _, err := fmt.Sscan(line, &pid, &parent); err == nil && parent == family[index] {
				family = append(family, pid)
			}
		}
	}
	return family
}

func (p *pod) signal(signal syscall.Signal) {
	for _, pid := range p.family() {
		_ = syscall.Kill(pid, signal) // It may have ended meanwhile.
	}
}

// kill ends every process, as the end of a container does. Stopping them first keeps them from forking meanwhile.
func (p *pod) kill() {
	if p.running() {
		p.signal(syscall.SIGSTOP)
		p.signal(syscall.SIGKILL)
		<-p.ended
	}
}

func (p *pod) signalPostmaster(signal syscall.Signal) error {
	content, err := os.ReadFile(filepath.Join(p.volume, "data", "postmaster.pid"))
	var pid int
	if err == nil {
		_, err = fmt.Sscan(string(content), &pid)
	}
	if err != nil {
		return err
	}
	return syscall.Kill(pid, signal)
}

func (p *pod) signalArchiver(signal syscall.Signal) {
	for _, pid := range p.family() {
		if name, _ := exec.Command("ps", "-o", "comm=", "-p", strconv.Itoa(pid)).Output(); strings.Contains(string(name), "postgresql-arch") {
			_ = syscall.Kill(pid, signal) // The test fails if it has no effect.
		}
	}
}

// with acts on the current pod of a name.
func (k *kubelet) with(name string, act func(*pod)) {
	k.t.Helper()
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, p := range k.pods {
		if p.name == name {
			act(p)
			return
		}
	}
	k.t.Fatalf("there is no pod %s", name)
}

// hold keeps pods from starting until bringBack.
func (k *kubelet) hold(names ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range names {
		k.held[name] = true
	}
}

// takeDown kills pods at one moment, and keeps them down until bringBack.
func (k *kubelet) takeDown(names ...string) {
	k.hold(names...)
	for _, name := range names {
		k.with(name, func(p *pod) { p.signal(syscall.SIGSTOP) })
	}
	for _, name := range names {
		k.with(name, (*pod).kill)
	}
}

func (k *kubelet) bringBack(names ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, name := range names {
		delete(k.held, name)
	}
}

func (k *kubelet) log(name string) string {
	content, _ := os.ReadFile(filepath.Join(k.root, name+".log"))
	return string(content)
}

func (k *kubelet) showLogs() {
	paths, _ := filepath.Glob(filepath.Join(k.root, "*.log"))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".log")
		// A retry loop would push its cause out of sight.
		var lines []string
		seen := map[string]int{}
		for line := range strings.Lines(k.log(name)) {
			_, message, _ := strings.Cut(line, "] ")
			if seen[message]++; seen[message] <= 3 || strings.HasPrefix(line, "{") {
				lines = append(lines, line)
			}
		}
		k.t.Logf("the log of %s ends:\n%s", name, strings.Join(lines[max(0, len(lines)-150):], ""))
	}
}
