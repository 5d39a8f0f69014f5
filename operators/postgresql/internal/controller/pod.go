package controller

import (
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	postgresContainer = databasev1.PostgresContainer
	postgresUID       = 999
	volumeDir         = "/pgdata"
	scratchDir        = "/windlass"
	runDir            = scratchDir + "/run"
	// templateAnnotation holds the digest of a pod's template.
	templateAnnotation = "database.windlass.dev/template"
)

// template is what the spec says about pods. It leaves the agent out, so that upgrading the operator restarts nothing.
type template struct {
	Image       string                       `json:"image"`
	Resources   *corev1.ResourceRequirements `json:"resources,omitempty"`
	Tolerations []corev1.Toleration          `json:"tolerations,omitempty"`
	Affinity    *corev1.Affinity             `json:"affinity,omitempty"`
}

func templateDigest(s *server) string {
	encoded, _ := json.Marshal(template{s.image.name, s.Spec.Resources, s.Spec.Tolerations, s.Spec.Affinity}) // It came from JSON.
	return contract.Digest(encoded)
}

func newPod(s *server, number int, agentImage string) *corev1.Pod {
	name, labels := s.Names().Instance(number), kind.For(s.Name)
	labels[databasev1.RoleLabel] = string(databasev1.RoleStandby)
	postgres := newPostgresContainer(s, number)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Labels: labels, Annotations: map[string]string{
			templateAnnotation: templateDigest(s), "kubectl.kubernetes.io/default-container": postgresContainer,
		}},
		Spec: corev1.PodSpec{
			ServiceAccountName: s.Names().Agent(), EnableServiceLinks: new(false), SecurityContext: typed[corev1.PodSecurityContext](children.RestrictedPod(postgresUID)),
			Tolerations: s.Spec.Tolerations, Affinity: affinity(s), TopologySpreadConstraints: spread(s),
			InitContainers: []corev1.Container{{
				Name: databasev1.InstallContainer, Image: agentImage, Command: []string{"/postgresql-agent", "install", scratchDir},
				VolumeMounts: []corev1.VolumeMount{{Name: "scratch", MountPath: scratchDir}},
				Resources:    postgres.Resources, SecurityContext: typed[corev1.SecurityContext](children.RestrictedContainer()),
			}},
			Containers: []corev1.Container{postgres},
			Volumes: []corev1.Volume{
				{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}},
				{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
				{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
				// Parallel queries need more than a container's 64 MB.
				{Name: "shm", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}},
			},
		},
	}
}

func defaultResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("256Mi"),
	}}
}

func newPostgresContainer(s *server, number int) corev1.Container {
	resources := defaultResources()
	args := []string{"run", "--server=" + s.Name, "--instance=" + strconv.Itoa(number), "--volume=" + volumeDir, "--run-dir=" + runDir}
	if s.Spec.Resources != nil {
		resources = *s.Spec.Resources
		args = append(args, fmt.Sprint("--memory-request=", resources.Requests.Memory().Value()), fmt.Sprint("--memory-limit=", resources.Limits.Memory().Value()))
	}
	return corev1.Container{
		Name: postgresContainer, Image: s.image.name, Resources: resources, SecurityContext: typed[corev1.SecurityContext](children.RestrictedContainer()),
		Command: []string{scratchDir + "/postgresql-agent"},
		Args:    args,
		Env: []corev1.EnvVar{
			fromField("POD_NAMESPACE", "metadata.namespace"), fromField("POD_UID", "metadata.uid"),
			fromField("POD_IP", "status.podIP"), fromField("NODE_NAME", "spec.nodeName"),
			// For psql, and for the databases' character classes.
			{Name: "PGHOST", Value: runDir}, {Name: "PGUSER", Value: "postgres"}, {Name: "PGDATA", Value: volumeDir + "/data"},
			{Name: "PSQL_HISTORY", Value: "/tmp/psql_history"}, {Name: "LANG", Value: "C.UTF-8"},
			// client-go would take 45 s to notice that its connection to the API server is dead.
			{Name: "HTTP2_READ_IDLE_TIMEOUT_SECONDS", Value: "5"}, {Name: "HTTP2_PING_TIMEOUT_SECONDS", Value: "5"},
		},
		Ports: []corev1.ContainerPort{
			{Name: contract.PortName, ContainerPort: contract.PostgresPort}, {Name: "agent", ContainerPort: contract.AgentPort},
			{Name: "health", ContainerPort: contract.HealthPort},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "data", MountPath: volumeDir}, {Name: "scratch", MountPath: scratchDir},
			{Name: "tmp", MountPath: "/tmp"}, {Name: "shm", MountPath: "/dev/shm"},
		},
		ReadinessProbe:           &corev1.Probe{ProbeHandler: health("/readyz"), PeriodSeconds: 1, TimeoutSeconds: 3, FailureThreshold: 2},
		LivenessProbe:            &corev1.Probe{ProbeHandler: health("/healthz"), PeriodSeconds: 10, TimeoutSeconds: 10, FailureThreshold: 6},
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

// typed turns an apply configuration into the type that it mirrors, field for field.
func typed[T, Configuration any](configuration *Configuration) *T {
	var value T
	encoded, _ := json.Marshal(configuration)
	_ = json.Unmarshal(encoded, &value)
	return &value
}

func fromField(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
}

func health(path string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("health")}}
}

// spread and affinity are preferences. A rule could keep a pod from the only node that has its volume.
func spread(s *server) (constraints []corev1.TopologySpreadConstraint) {
	for _, key := range []string{corev1.LabelHostname, corev1.LabelTopologyZone} {
		constraints = append(constraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: kind.Selector(s.Name)},
		})
	}
	return constraints
}

// affinity adds to the spread constraints, which the scheduler ignores on nodes that have no zone.
func affinity(s *server) *corev1.Affinity {
	merged := &corev1.Affinity{}
	if s.Spec.Affinity != nil {
		merged = s.Spec.Affinity.DeepCopy()
	}
	if merged.PodAntiAffinity == nil {
		merged.PodAntiAffinity = &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 100,
			PodAffinityTerm: corev1.PodAffinityTerm{
				TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: kind.Selector(s.Name)},
			},
		}}}
	}
	return merged
}
