package pooler

import (
	"cmp"
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/postgresql/internal/contract"
)

const (
	container  = databasev1.PgBouncerContainer
	uid        = 999
	scratchDir = "/windlass"
	// templateAnnotation holds the digest of what the spec says about a pod.
	templateAnnotation = "database.windlass.dev/template"
)

func (r *reconciler) image(p *databasev1.Pooler) string {
	return cmp.Or(p.Spec.Image, r.defaultImage, DefaultImage)
}

func (r *reconciler) templateDigest(p *databasev1.Pooler) string {
	encoded, _ := json.Marshal(p.Spec.Resources) // It came from JSON.
	return contract.Digest(append(encoded, r.image(p)...))
}

func (r *reconciler) ensureDeployment(ctx context.Context, p *databasev1.Pooler) error {
	var live appsv1.Deployment
	if _, err := r.Find(ctx, p, p.Child(), &live); err != nil {
		return err
	}
	// A new agent or pull Secret is no reason to drop every client, so working pods keep theirs until they change anyway.
	agentImage, pullSecrets, digest := r.agentImage, r.pullSecrets, r.templateDigest(p)
	if was := live.Spec.Template; was.Annotations[templateAnnotation] == digest && len(was.Spec.InitContainers) > 0 && live.Status.ReadyReplicas > 0 {
		agentImage, pullSecrets = was.Spec.InitContainers[0].Image, was.Spec.ImagePullSecrets
	}
	spec := podSpec(p, agentImage, r.image(p)).WithImagePullSecrets(pullSecrets.Configurations()...)
	deployment := appsv1ac.Deployment(p.Child(), p.Namespace).WithSpec(appsv1ac.DeploymentSpec().
		WithReplicas(p.Spec.Instances).WithSelector(metav1ac.LabelSelector().WithMatchLabels(kind.Selector(p.Name))).
		WithStrategy(appsv1ac.DeploymentStrategy().WithRollingUpdate(appsv1ac.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(0)))).
		WithTemplate(corev1ac.PodTemplateSpec().WithLabels(kind.For(p.Name)).WithSpec(spec).
			WithAnnotations(map[string]string{templateAnnotation: digest, "kubectl.kubernetes.io/default-container": container})))
	err := children.Apply(ctx, r.Writer, p, deployment, appsv1ac.ExtractDeployment)
	if apierrors.IsInvalid(err) {
		return outcome.Stall("PodRefused", "%s; correct spec.resources", err)
	}
	for _, condition := range live.Status.Conditions {
		if err == nil && condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return outcome.Stall("PodRefused", "%s", condition.Message)
		}
	}
	return err
}

func podSpec(p *databasev1.Pooler, agentImage, image string) *corev1ac.PodSpecApplyConfiguration {
	newContainer := func(name, image string) *corev1ac.ContainerApplyConfiguration {
		return corev1ac.Container().WithName(name).WithImage(image).WithResources(resources(p)).
			WithSecurityContext(children.RestrictedContainer()).WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
			WithVolumeMounts(corev1ac.VolumeMount().WithName("scratch").WithMountPath(scratchDir))
	}
	port := func(name string, number int32) *corev1ac.ContainerPortApplyConfiguration {
		return corev1ac.ContainerPort().WithName(name).WithContainerPort(number).WithProtocol(corev1.ProtocolTCP)
	}
	health := func(path string) *corev1ac.ProbeApplyConfiguration {
		return corev1ac.Probe().WithHTTPGet(corev1ac.HTTPGetAction().WithPath(path).WithPort(intstr.FromString("health"))).
			WithTimeoutSeconds(5).WithFailureThreshold(6)
	}
	return corev1ac.PodSpec().WithServiceAccountName(p.Child()).WithEnableServiceLinks(false).WithSecurityContext(children.RestrictedPod(uid)).
		WithVolumes(corev1ac.Volume().WithName("scratch").WithEmptyDir(corev1ac.EmptyDirVolumeSource().WithSizeLimit(resource.MustParse("256Mi")))).
		WithTopologySpreadConstraints(corev1ac.TopologySpreadConstraint().WithMaxSkew(1).WithTopologyKey(corev1.LabelHostname).
			WithWhenUnsatisfiable(corev1.ScheduleAnyway).WithLabelSelector(metav1ac.LabelSelector().WithMatchLabels(kind.Selector(p.Name)))).
		WithInitContainers(newContainer(databasev1.InstallContainer, agentImage).WithCommand("/postgresql-agent", "install-alone", scratchDir)).
		WithContainers(newContainer(container, image).WithCommand(scratchDir+"/postgresql-agent").
			WithArgs("pool", "--pooler="+p.Name, "--server="+string(p.Spec.Postgresql), "--run-dir="+scratchDir+"/run").
			WithEnv(
				corev1ac.EnvVar().WithName("POD_NAMESPACE").WithValue(p.Namespace),
				// client-go would take 45 s to notice that its connection to the API server is dead.
				corev1ac.EnvVar().WithName("HTTP2_READ_IDLE_TIMEOUT_SECONDS").WithValue("5"),
				corev1ac.EnvVar().WithName("HTTP2_PING_TIMEOUT_SECONDS").WithValue("5")).
			WithPorts(port(contract.PortName, contract.PostgresPort), port("health", contract.HealthPort)).
			WithReadinessProbe(health("/readyz").WithPeriodSeconds(1)).WithLivenessProbe(health("/healthz")))
}

func resources(p *databasev1.Pooler) *corev1ac.ResourceRequirementsApplyConfiguration {
	wanted, given := corev1ac.ResourceRequirements(), p.Spec.Resources
	if given == nil || len(given.Requests)+len(given.Limits) == 0 {
		return wanted.WithRequests(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")})
	}
	if len(given.Requests) > 0 {
		wanted.WithRequests(given.Requests)
	}
	if len(given.Limits) > 0 {
		wanted.WithLimits(given.Limits)
	}
	return wanted
}
