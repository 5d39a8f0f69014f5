package integration

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/reach"
	"windlass.dev/operators/kit/testenv"
)

const rpcPort, p2pPort, innerPort = bitcoinv1.RPCPort, bitcoinv1.P2PPort, 18442

// kubelet runs the pods of one namespace as processes, with their own commands and arguments.
// Folders stand for volumes, and loopback ports for pod addresses.
type kubelet struct {
	namespace, root string

	mu      sync.Mutex
	running map[string]*process
	// held pods stay pending.
	held map[string]bool
}

type process struct {
	uid         types.UID
	annotations map[string]string
	addresses   map[int]string
	group       int
	ended       chan struct{}
	restarts    int32
}

func startKubelet(t *testing.T, namespace string) *kubelet {
	k := &kubelet{namespace: namespace, root: t.TempDir(), running: map[string]*process{}, held: map[string]bool{}}
	var loop sync.WaitGroup
	loop.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(100 * time.Millisecond) {
			if err := k.sync(t.Context()); client.IgnoreNotFound(err) != nil && t.Context().Err() == nil {
				t.Log("kubelet:", err)
			}
		}
	})
	t.Cleanup(func() {
		loop.Wait()
		for _, p := range k.running {
			p.kill()
		}
		if t.Failed() {
			t.Log(k.logs())
		}
	})
	return k
}

func (k *kubelet) sync(ctx context.Context) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var pods corev1.PodList
	var claims corev1.PersistentVolumeClaimList
	if err := errors.Join(cluster.List(ctx, &pods, client.InNamespace(k.namespace)), cluster.List(ctx, &claims, client.InNamespace(k.namespace))); err != nil {
		return err
	}
	live := map[string]types.UID{}
	for _, pod := range pods.Items {
		live[pod.Name] = pod.UID
	}
	for name, p := range k.running {
		if live[name] != p.uid {
			p.kill()
			delete(k.running, name)
		}
	}
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp != nil && k.running[claim.Name] == nil {
			claim.Finalizers = nil
			err = errors.Join(err, os.RemoveAll(k.volume(claim.Name)), cluster.Update(ctx, &claim))
		}
	}
	for _, pod := range pods.Items {
		if !k.held[pod.Name] {
			err = errors.Join(err, k.syncPod(ctx, &pod))
		}
	}
	return err
}

func (k *kubelet) syncPod(ctx context.Context, pod *corev1.Pod) error {
	p := k.running[pod.Name]
	// A real kubelet also mounts again every minute or two, which the operator must not wait for.
	if p == nil || !maps.Equal(p.annotations, pod.Annotations) {
		if err := k.mount(ctx, pod); err != nil {
			return err
		}
	}
	switch {
	case p == nil:
		p = &process{uid: pod.UID, restarts: -1, addresses: map[int]string{}}
		for _, port := range []int{rpcPort, p2pPort, innerPort, bitcoinv1.ZMQBlockPort, bitcoinv1.ZMQTxPort} {
			p.addresses[port] = testenv.FreeAddress()
		}
	case p.alive():
		p.annotations = pod.Annotations
		return nil
	default:
		p.kill()
	}
	if err := k.start(pod, p); err != nil {
		return err
	}
	k.running[pod.Name] = p
	before := pod.DeepCopy()
	pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, "127.0.0.1"
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, RestartCount: p.restarts}}
	return cluster.Status().Patch(ctx, pod, client.MergeFrom(before))
}

func (k *kubelet) volume(claim string) string { return filepath.Join(k.root, "volumes", claim) }

// folder stands for one of a pod's volumes.
func (k *kubelet) folder(pod *corev1.Pod, volume string) string {
	if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume && v.PersistentVolumeClaim != nil }) {
		return k.volume(pod.Name)
	}
	return filepath.Join(k.root, string(pod.UID), volume)
}

func (k *kubelet) mount(ctx context.Context, pod *corev1.Pod) (err error) {
	for _, volume := range pod.Spec.Volumes {
		if err = errors.Join(err, os.MkdirAll(k.folder(pod, volume.Name), 0o700)); volume.EmptyDir != nil {
			continue
		}
		if claim := volume.PersistentVolumeClaim; claim != nil {
			err = errors.Join(err, cluster.Get(ctx, client.ObjectKey{Namespace: k.namespace, Name: claim.ClaimName}, &corev1.PersistentVolumeClaim{}))
			continue
		}
		for _, source := range volume.Projected.Sources {
			var secret corev1.Secret
			if err := cluster.Get(ctx, client.ObjectKey{Namespace: k.namespace, Name: source.Secret.Name}, &secret); err != nil {
				return err
			}
			for _, item := range source.Secret.Items {
				path := filepath.Join(k.folder(pod, volume.Name), item.Path)
				err = errors.Join(err, os.WriteFile(path+".new", secret.Data[item.Key], 0o600), os.Rename(path+".new", path))
			}
		}
	}
	return err
}

// command is a container's, with this machine's paths and ports.
func (k *kubelet) command(pod *corev1.Pod, container corev1.Container, p *process) *exec.Cmd {
	changes := []string{"$$", "$", "$(POD_UID)", string(pod.UID), "$(POD_IP)", "127.0.0.1", "=/btcd", "=" + filepath.Join(programs, "btcd")}
	for _, mount := range container.VolumeMounts {
		changes = append(changes, mount.MountPath, k.folder(pod, mount.Name))
	}
	for port, address := range p.addresses {
		changes = append(changes, fmt.Sprint("=:", port), "="+address, fmt.Sprint("=127.0.0.1:", port), "="+address)
	}
	words := slices.Concat(container.Command, container.Args)
	for i := range words {
		words[i] = strings.NewReplacer(changes...).Replace(words[i])
	}
	if filepath.Dir(words[0]) == "/" {
		words[0] = filepath.Join(programs, words[0])
	}
	command := exec.Command(words[0], words[1:]...)
	command.Env = []string{"PATH=" + programs}
	return command
}

func (k *kubelet) start(pod *corev1.Pod, p *process) error {
	for _, container := range pod.Spec.InitContainers {
		if output, err := k.command(pod, container, p).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", container.Name, err, output)
		}
	}
	command := k.command(pod, pod.Spec.Containers[0], p)
	log, err := os.OpenFile(filepath.Join(k.root, pod.Name+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() { _ = command.Wait(); close(ended) }()
	p.group, p.ended, p.annotations = command.Process.Pid, ended, pod.Annotations
	p.restarts++
	return nil
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	_ = syscall.Kill(-p.group, syscall.SIGKILL)
	<-p.ended
}

// signal sends a signal to both programs of each pod, before any of them can be restarted.
func (k *kubelet) signal(signal syscall.Signal, pods ...string) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, pod := range pods {
		err = errors.Join(err, syscall.Kill(-k.running[pod].group, signal))
	}
	return err
}

func (k *kubelet) hold(pod string, held bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.held[pod] = held
}

// open is a reach.Opener.
func (k *kubelet) open(_ context.Context, port reach.Port) (string, func(), error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.running[port.Pod]; p != nil {
		return p.addresses[port.Number], func() {}, nil
	}
	return "", nil, fmt.Errorf("pod %s is not running", port.Pod)
}

func (k *kubelet) logs() string {
	var all strings.Builder
	paths, _ := filepath.Glob(filepath.Join(k.root, "*.log"))
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		fmt.Fprintf(&all, "\n%s:\n%s", filepath.Base(path), content)
	}
	return all.String()
}
