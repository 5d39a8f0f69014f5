package report

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/tools/kubectl-windlass/internal/terminal"
)

var (
	// postgresLine splits a line that has the log_line_prefix which the agent enforces: "%m [%p] %u@%d ".
	// The time can be on the line before, since a role's name can hold a line end.
	postgresLine = regexp.MustCompile(`^(\d{4}-\d\d-\d\d \S+ \S+ \[\d+\] )?(.*?) (DEBUG|LOG|INFO|NOTICE|WARNING|ERROR|FATAL|PANIC|DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT):  (.*)`)
	// quotesSetting finds the point after which a message may give a parameter's value.
	quotesSetting = regexp.MustCompile(`(parameter "[^"]*").+`)
)

// addLogs takes the logs of Windlass's own containers, and of their last crash.
func (r *collector) addLogs(ctx context.Context, objects []client.Object) {
	if r.LogLines == 0 {
		return
	}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	r.Progress("reading the logs")
	for _, object := range objects {
		pod, isPod := object.(*corev1.Pod)
		if !isPod {
			continue
		}
		for i, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
			ended := container.State.Terminated
			if installed := i >= len(pod.Status.ContainerStatuses) && ended != nil && ended.ExitCode == 0; installed || !ownContainer(pod.Labels, container.Name) {
				continue
			}
			if container.State.Waiting == nil {
				group.Go(func() error { return r.addLog(ctx, pod, container.Name, false) })
			}
			if container.LastTerminationState.Terminated != nil {
				group.Go(func() error { return r.addLog(ctx, pod, container.Name, true) })
			}
		}
	}
	_ = group.Wait() // Each failure is noted in the bundle.
}

func (r *collector) addLog(ctx context.Context, pod *corev1.Pod, container string, previous bool) error {
	name := path.Join(pod.Namespace, "logs", pod.Name, container+".log")
	if previous {
		name = strings.TrimSuffix(name, "log") + "previous.log"
	}
	options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: &r.LogLines}
	content, err := r.cluster.Clientset.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx).Raw()
	if err != nil {
		r.omit(name, err)
		return err
	}
	text := r.cleanLog(string(content), container == databasev1.PostgresContainer)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bundle.Files[name] = text
	return nil
}

func (s *scrubber) cleanLog(log string, ofPostgres bool) string {
	if ofPostgres {
		log = withholdSQL(log)
	}
	return terminal.CleanLines(s.scrubText(log))
}

// withholdSQL keeps what the server says of itself, and why it ended a session. Any other message can quote a statement or a row.
func withholdSQL(log string) string {
	var kept strings.Builder
	for line := range strings.Lines(log) {
		// PostgreSQL starts each further line of a message with a tab.
		if strings.HasPrefix(line, "\t") {
			continue
		}
		parts := postgresLine.FindStringSubmatch(line)
		if parts == nil {
			kept.WriteString(line)
			continue
		}
		session, severity, message := parts[2], parts[3], parts[4]
		ofServer := session == "@" && (severity == "LOG" || severity == "WARNING" || severity == "HINT")
		if !ofServer && severity != "FATAL" && severity != "PANIC" || strings.HasPrefix(message, "duration: ") {
			message = withheld
		}
		fmt.Fprintf(&kept, "%s%s %s:  %s\n", parts[1], session, severity, quotesSetting.ReplaceAllString(message, "$1 "+withheld))
	}
	return kept.String()
}
