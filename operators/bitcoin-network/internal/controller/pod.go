package controller

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/regtest"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/children"
)

const (
	nodeUser   = 65532
	dataDir    = "/data"
	secretsDir = "/secrets"
	agentDir   = "/windlass"
	agentPath  = "/bitcoin-agent"
	// innerRPCAddress is where the agent finds the node.
	innerRPCAddress = "127.0.0.1:18442"

	// imagesAnnotation holds the images that were asked for, since admission may rewrite the pod's to a mirror.
	imagesAnnotation = "bitcoin.windlass.dev/images"
	// settingsAnnotation holds a digest of what the spec says about the pod. The operator's own images are not
	// in it, so that an upgrade restarts no node.
	settingsAnnotation  = "bitcoin.windlass.dev/settings"
	implementationLabel = "bitcoin.windlass.dev/implementation"
)

// images are the operator's defaults.
type images struct {
	agent, core string
	pullSecrets children.PullSecrets
}

// node returns the image of a node's container.
func (i images) node(settings bitcoinv1.NodeSettings) string {
	if settings.Implementation == bitcoinv1.Core {
		return cmp.Or(settings.Image, i.core)
	}
	return cmp.Or(settings.Image, i.agent)
}

// of is the value of imagesAnnotation.
func (i images) of(settings bitcoinv1.NodeSettings) string { return i.agent + " " + i.node(settings) }

func digest(settings bitcoinv1.NodeSettings) string {
	encoded, _ := json.Marshal(settings) // It came from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

func implementationOf(pod *corev1.Pod) bitcoinv1.Implementation {
	if pod.Labels[implementationLabel] == string(bitcoinv1.Core) {
		return bitcoinv1.Core
	}
	return bitcoinv1.Btcd
}

func nodeClaim(network *bitcoinv1.BitcoinNetwork, ordinal int) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	size := cmp.Or(network.Spec.Storage.Size, new(resource.MustParse("1Gi")))
	spec := corev1ac.PersistentVolumeClaimSpec().WithAccessModes(corev1.ReadWriteOnce).
		WithResources(corev1ac.VolumeResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceStorage: *size}))
	spec.StorageClassName = network.Spec.Storage.StorageClassName
	return corev1ac.PersistentVolumeClaim(network.Names().Node(ordinal), network.Namespace).WithSpec(spec)
}

func nodePod(network *bitcoinv1.BitcoinNetwork, ordinal int, images images, founding regtest.Founding) *corev1ac.PodApplyConfiguration {
	names, settings := network.Names(), network.Spec.SettingsOf(ordinal)
	secrets := corev1ac.ProjectedVolumeSource().WithDefaultMode(0o440).WithSources(
		secretFiles(names.RPC(), rpc.UserKey, rpc.PasswordKey),
		secretFiles(names.Authority(), corev1.TLSCertKey, corev1.TLSPrivateKeyKey))
	spec := corev1ac.PodSpec().
		WithHostname(names.Node(ordinal)).WithSubdomain(names.Headless()).
		WithSecurityContext(children.RestrictedPod(nodeUser)).
		WithAutomountServiceAccountToken(false).WithEnableServiceLinks(false).
		WithTerminationGracePeriodSeconds(10).WithImagePullSecrets(images.pullSecrets.Configurations()...).
		WithVolumes(dataVolume(network, ordinal), corev1ac.Volume().WithName("secrets").WithProjected(secrets))

	container, agent, program := nodeContainer(settings).WithImage(images.node(settings)), agentPath, "/btcd"
	if images.node(settings) != images.agent {
		agent, program = agentDir+agentPath, map[bitcoinv1.Implementation]string{bitcoinv1.Btcd: "btcd", bitcoinv1.Core: "bitcoind"}[settings.Implementation]
		shared := corev1ac.VolumeMount().WithName("agent").WithMountPath(agentDir)
		container.WithVolumeMounts(shared)
		spec.WithVolumes(corev1ac.Volume().WithName("agent").WithEmptyDir(corev1ac.EmptyDirVolumeSource())).
			WithInitContainers(corev1ac.Container().WithName(bitcoinv1.InstallContainer).WithImage(images.agent).WithImagePullPolicy(corev1.PullIfNotPresent).
				WithCommand(agentPath, "install", agentDir).WithVolumeMounts(shared).
				WithResources(container.Resources).WithSecurityContext(children.RestrictedContainer()))
	}
	container.WithCommand(agent).WithArgs("--implementation="+string(settings.Implementation), "--program="+program).
		WithArgs(agentArguments(network, ordinal, founding)...).WithArgs("--")
	for _, argument := range settings.Args {
		container.WithArgs(strings.ReplaceAll(strings.TrimSpace(argument), "$", "$$")) // The kubelet would expand $(NAME).
	}
	return corev1ac.Pod(names.Node(ordinal), network.Namespace).WithSpec(spec.WithContainers(container)).
		WithLabels(map[string]string{implementationLabel: string(settings.Implementation)}).
		WithAnnotations(map[string]string{imagesAnnotation: images.of(settings), settingsAnnotation: digest(settings)})
}

func dataVolume(network *bitcoinv1.BitcoinNetwork, ordinal int) *corev1ac.VolumeApplyConfiguration {
	if network.Spec.Storage.Ephemeral {
		return corev1ac.Volume().WithName("data").WithEmptyDir(corev1ac.EmptyDirVolumeSource())
	}
	return corev1ac.Volume().WithName("data").WithPersistentVolumeClaim(corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(network.Names().Node(ordinal)))
}

func agentArguments(network *bitcoinv1.BitcoinNetwork, ordinal int, founding regtest.Founding) []string {
	arguments := []string{
		"--data-dir=" + dataDir, "--secrets-dir=" + secretsDir, "--node-address=" + innerRPCAddress,
		"--faucet-address=" + founding.FaucetAddress, "--founded-at=" + founding.Time.UTC().Format(time.RFC3339),
		"--identity=$(POD_UID)", "--host=$(POD_IP)",
	}
	for _, port := range ports(true) {
		arguments = append(arguments, fmt.Sprintf("--%s-address=:%d", port.name, port.number))
	}
	for _, host := range certificateHosts(network, ordinal) {
		arguments = append(arguments, "--host="+host)
	}
	return arguments
}

func nodeContainer(settings bitcoinv1.NodeSettings) *corev1ac.ContainerApplyConfiguration {
	wanted := cmp.Or(settings.Resources, &corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
	}})
	container := corev1ac.Container().WithName(bitcoinv1.NodeContainer).WithImagePullPolicy(corev1.PullIfNotPresent).
		WithEnv(podField("POD_UID", "metadata.uid"), podField("POD_IP", "status.podIP")).
		WithVolumeMounts(
			corev1ac.VolumeMount().WithName("data").WithMountPath(dataDir),
			corev1ac.VolumeMount().WithName("secrets").WithMountPath(secretsDir).WithReadOnly(true)).
		WithResources(corev1ac.ResourceRequirements().WithRequests(wanted.Requests).WithLimits(wanted.Limits)).
		WithStartupProbe(healthProbe(1, 3600)). // A long chain takes a while to restore.
		WithReadinessProbe(healthProbe(5, 2)).
		WithLivenessProbe(healthProbe(20, 3)).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(children.RestrictedContainer())
	for _, port := range ports(settings.Implementation == bitcoinv1.Core) {
		container.WithPorts(corev1ac.ContainerPort().WithName(port.name).WithProtocol(corev1.ProtocolTCP).WithContainerPort(port.number))
	}
	return container
}

func healthProbe(periodSeconds, failures int32) *corev1ac.ProbeApplyConfiguration {
	return corev1ac.Probe().WithPeriodSeconds(periodSeconds).WithFailureThreshold(failures).WithTimeoutSeconds(5).
		WithHTTPGet(corev1ac.HTTPGetAction().WithScheme(corev1.URISchemeHTTPS).WithPort(intstr.FromString("rpc")).WithPath(rpc.HealthPath))
}

func podField(variable, path string) *corev1ac.EnvVarApplyConfiguration {
	return corev1ac.EnvVar().WithName(variable).WithValueFrom(
		corev1ac.EnvVarSource().WithFieldRef(corev1ac.ObjectFieldSelector().WithAPIVersion("v1").WithFieldPath(path)))
}

func secretFiles(secret string, keys ...string) *corev1ac.VolumeProjectionApplyConfiguration {
	files := corev1ac.SecretProjection().WithName(secret)
	for _, key := range keys {
		files.WithItems(corev1ac.KeyToPath().WithKey(key).WithPath(key))
	}
	return corev1ac.VolumeProjection().WithSecret(files)
}
