package report

import (
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/tools/kubectl-windlass/internal/kinds"
)

var (
	// tuningValue is a number with its unit, or a switch.
	tuningValue = regexp.MustCompile(`(?i)^\s*(-?[0-9.]{1,12}\s*[a-z]{0,3}|on|off|true|false)\s*$`)
	// telltale names suggest a secret, whatever the value looks like. A parameter with a dot is an application's or an extension's.
	telltale = regexp.MustCompile(`(?i)pass|secret|key|token|auth|\.`)
	// ownAnnotation matches those that Windlass reads or writes. Any other can hold anything, such as a copy of the spec.
	ownAnnotation = regexp.MustCompile(`^([a-z]+\.)?windlass\.dev/`)
)

// namedSecrets returns the users' Secrets that an object reads.
func namedSecrets(object client.Object) (names []string) {
	switch o := object.(type) {
	case *databasev1.Postgresql:
		if o.Spec.Restore != nil {
			names = o.Spec.Restore.Secrets()
		}
		if o.Status.Archive != nil {
			names = append(names, o.Status.Archive.Secrets()...)
		}
		return append(names, o.Spec.PasswordSecret)
	case *databasev1.Backup:
		return o.Spec.Secrets()
	case *databasev1.DatabaseRole:
		return []string{string(o.Spec.PasswordSecret)}
	case *bitcoinv1.BitcoinNetwork:
		return []string{o.Spec.Secret}
	}
	return nil
}

// redact withholds the fields of an object that can hold a secret.
func (s *scrubber) redact(object client.Object) {
	redactMetadata(object)
	switch o := object.(type) {
	case *corev1.Secret:
		s.learnSecret(o)
		o.StringData = map[string]string{}
		for key := range o.Data {
			o.StringData[key] = withheld
		}
		o.Data = nil
	case *corev1.Pod:
		s.redactPod(o.Labels, &o.Spec)
		redactLastWords(o.Status)
	case *appsv1.Deployment:
		redactMetadata(&o.Spec.Template)
		s.redactPod(o.Labels, &o.Spec.Template.Spec)
	case *corev1.Event:
		if about := o.InvolvedObject.Kind; about == kinds.Migration.Kind || about == kinds.RestoreDrill.Kind {
			o.Message = withheld
		}
	case *databasev1.Postgresql:
		s.redactServer(o)
	case *databasev1.Backup:
		s.redactDestination(&o.Spec.Destination)
	case *databasev1.Migration:
		redactErrors(o.Status.Conditions)
		if o.Status.Failure != nil {
			s.withhold(&o.Status.Failure.Message)
		}
	case *databasev1.RestoreDrill:
		redactErrors(o.Status.Conditions)
		if o.Status.LastRun != nil {
			s.withhold(&o.Status.LastRun.Failure)
		}
		for i := range o.Spec.Checks {
			s.withhold(&o.Spec.Checks[i].Query)
		}
	case *bitcoinv1.BitcoinNetwork:
		s.redactArguments(o.Spec.Args)
		for _, group := range o.Spec.NodeGroups {
			s.redactArguments(group.Args)
		}
	}
}

func redactMetadata(object metav1.Object) {
	object.SetManagedFields(nil)
	for key := range object.GetAnnotations() {
		if !ownAnnotation.MatchString(key) {
			object.GetAnnotations()[key] = withheld
		}
	}
}

func (s *scrubber) redactServer(pg *databasev1.Postgresql) {
	s.withhold(&pg.Spec.Password)
	for name, value := range pg.Spec.Parameters {
		if telltale.MatchString(name) || !tuningValue.MatchString(string(value)) {
			s.withholdSetting(name, (*string)(&value))
			pg.Spec.Parameters[name] = value
		}
	}
	if pg.Spec.Restore != nil {
		s.redactDestination(&pg.Spec.Restore.Source)
	}
	if pg.Status.Archive != nil {
		s.redactDestination(&pg.Status.Archive.Destination)
	}
}

// redactDestination withholds the query, where a signature, or an endpoint with a password, would be.
func (s *scrubber) redactDestination(destination *databasev1.Destination) {
	if folder, query, found := strings.Cut(string(*destination), "?"); found {
		s.learnQuery(query)
		*destination = databasev1.Destination(folder + "?" + withheld)
	}
}

// redactErrors withholds PostgreSQL's answers to users' SQL, which quote that SQL and its data.
func redactErrors(conditions []metav1.Condition) {
	for i, condition := range conditions {
		if condition.Type != "Ready" || condition.Status != metav1.ConditionTrue {
			conditions[i].Message = withheld
		}
	}
}

// redactArguments keeps the names of a user's flags, and values that tune.
func (s *scrubber) redactArguments(arguments []string) {
	for i, argument := range arguments {
		name, value, found := strings.Cut(argument, "=")
		switch {
		case !strings.HasPrefix(name, "-") || strings.ContainsAny(strings.TrimSpace(name), " \t"):
			s.withhold(&arguments[i])
		case found && (telltale.MatchString(name) || !tuningValue.MatchString(value)):
			s.withholdSetting(name, &value)
			arguments[i] = name + "=" + value
		}
	}
}

// ownContainer tells Windlass's containers from those that another controller has put into a pod.
func ownContainer(podLabels map[string]string, name string) bool {
	return slices.Contains([]string{
		databasev1.PostgresContainer, databasev1.PgBouncerContainer, databasev1.InstallContainer, databasev1.ExportContainer,
		bitcoinv1.NodeContainer, bitcoinv1.InstallContainer, podLabels[labels.Name],
	}, name)
}

// redactLastWords withholds termination messages, which the kubelet fills with the raw end of a log.
func redactLastWords(status corev1.PodStatus) {
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses, status.EphemeralContainerStatuses) {
		for _, ended := range []*corev1.ContainerStateTerminated{container.State.Terminated, container.LastTerminationState.Terminated} {
			if ended != nil && ended.Message != "" {
				ended.Message = withheld
			}
		}
	}
}

func (s *scrubber) redactPod(podLabels map[string]string, spec *corev1.PodSpec) {
	for _, container := range containersOf(spec) {
		for i := range container.Env {
			if variable := &container.Env[i]; telltale.MatchString(variable.Name) {
				s.withhold(&variable.Value)
			} else if variable.Value != "" {
				variable.Value = withheld
			}
		}
		if !ownContainer(podLabels, container.Name) {
			container.Command, container.Args, container.Lifecycle = nil, nil, nil
			container.LivenessProbe, container.ReadinessProbe, container.StartupProbe = nil, nil, nil
		}
		// A user's arguments for a Bitcoin node follow the agent's.
		if dash := slices.Index(container.Args, "--"); dash >= 0 {
			s.redactArguments(container.Args[dash+1:])
		}
	}
}

func containersOf(spec *corev1.PodSpec) (containers []*corev1.Container) {
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			containers = append(containers, &list[i])
		}
	}
	for i := range spec.EphemeralContainers {
		containers = append(containers, (*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	return containers
}
