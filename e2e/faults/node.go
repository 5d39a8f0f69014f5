// Package faults breaks things in the kind cluster under a PostgreSQL server, and keeps writers on that server.
package faults

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"windlass.dev/e2e/harness"
)

// ControlPlane is the node that no fault freezes or cuts off.
const ControlPlane = harness.DevelopmentCluster + "-control-plane"

// Workers are the other nodes.
var Workers = []string{harness.DevelopmentCluster + "-worker", harness.DevelopmentCluster + "-worker2", harness.DevelopmentCluster + "-worker3"}

// Heal ends a fault. It may be called twice, and is called when the test ends.
type Heal func()

func healer(s *harness.Scope, undo func()) Heal {
	once := sync.OnceFunc(undo)
	s.Cleanup(once)
	return once
}

func run(s *harness.Scope, program string, args ...string) string {
	s.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		s.Fatalf("%s %v: %v: %s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// onNode runs a shell script in a node's container.
func onNode(s *harness.Scope, node, script string) string {
	s.Helper()
	return run(s, "docker", "exec", node, "sh", "-c", script)
}

// Freeze stops every process of a node.
func Freeze(s *harness.Scope, node string) Heal {
	run(s, "docker", "pause", node)
	return healer(s, func() { run(s, "docker", "unpause", node) })
}

// CutOff drops all that a node sends to or gets from others. Its pods still reach each other.
func CutOff(s *harness.Scope, node string) Heal {
	onNode(s, node, `nft 'add table inet cut_off
		add chain inet cut_off in { type filter hook prerouting priority -500; }; add rule inet cut_off in iifname eth0 drop
		add chain inet cut_off out { type filter hook postrouting priority 500; }; add rule inet cut_off out oifname eth0 drop'`)
	return healer(s, func() { onNode(s, node, "nft delete table inet cut_off") })
}

// Processes says which of a container's processes get a signal. Each is a filter for their IDs, in order of age.
type Processes string

// The choices of processes.
const (
	Everything Processes = "cat"
	FirstOnly  Processes = "head -n 1"
	Postmaster Processes = "sed -n 2p"
)

// Signal sends a signal from the node, where PID 1 of a container has no protection. It returns the processes' IDs.
func Signal(s *harness.Scope, pod *corev1.Pod, signal string, which Processes) (pids string) {
	s.Helper()
	// A pod's status can lag behind a restart of its container, so the node is asked which one runs.
	s.Eventually("a process to signal in "+pod.Name, time.Minute, func() error {
		pids = onNode(s, pod.Spec.NodeName, fmt.Sprintf(`
			all=$(grep -lsE 'pod(%s|%s)' /proc/[0-9]*/cgroup | cut -d / -f 3 | paste -sd ,)
			[ -z "$all" ] || chosen=$(ps -o pid=,comm= --sort=start_time -p "$all" | grep -vE ' (pause|catatonit)$' | awk '{print $1}' | %s)
			[ -z "$chosen" ] || kill -%s $chosen 2>/dev/null; echo $chosen`, strings.ReplaceAll(podID(pod), "-", "_"), podID(pod), which, signal))
		if pids == "" {
			return errors.New("none runs")
		}
		return nil
	})
	return pids
}

// podID is the ID in the pod's cgroup, which for a static pod is not its UID.
func podID(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[corev1.MirrorPodAnnotationKey], string(pod.UID))
}

// Pause stops some of a container's processes.
func Pause(s *harness.Scope, pod *corev1.Pod, which Processes) Heal {
	s.Helper()
	node, stopped := pod.Spec.NodeName, Signal(s, pod, "STOP", which)
	return healer(s, func() { onNode(s, node, "kill -CONT "+stopped+" 2>/dev/null; true") })
}

// PauseAPIServer stops the API server.
func PauseAPIServer(s *harness.Scope) Heal {
	var pod corev1.Pod
	s.In("kube-system").Get(&pod, "kube-apiserver-"+ControlPlane)
	return Pause(s, &pod, Everything)
}
