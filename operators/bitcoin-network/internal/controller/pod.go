package controller

import (
	"strconv"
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
	// imageAnnotation holds the image that was asked for, since admission may rewrite the pod's to a mirror.
	imageAnnotation = "bitcoin.windlass.dev/image"
)

func nodeClaim(network *bitcoinv1.BitcoinNetwork, ordinal int) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	return corev1ac.PersistentVolumeClaim(network.Names().Node(ordinal), network.Namespace).WithSpec(corev1ac.PersistentVolumeClaimSpec().
		WithAccessModes(corev1.ReadWriteOnce).
		WithResources(corev1ac.VolumeResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")})))
}

func nodePod(network *bitcoinv1.BitcoinNetwork, ordinal int, image string, founding regtest.Founding) *corev1ac.PodApplyConfiguration {
	names := network.Names()
	secrets := corev1ac.ProjectedVolumeSource().WithDefaultMode(0o440).WithSources(
		secretFiles(names.RPC(), userKey, passwordKey),
		secretFiles(names.Authority(), corev1.TLSCertKey, corev1.TLSPrivateKeyKey))
	return corev1ac.Pod(names.Node(ordinal), network.Namespace).WithAnnotations(map[string]string{imageAnnotation: image}).WithSpec(corev1ac.PodSpec().
		WithHostname(names.Node(ordinal)).WithSubdomain(names.Headless()).
		WithSecurityContext(children.RestrictedPod(nodeUser)).
		WithAutomountServiceAccountToken(false).WithEnableServiceLinks(false).
		WithTerminationGracePeriodSeconds(10).
		WithContainers(nodeContainer(image).WithArgs(agentArguments(network, ordinal, founding)...)).
		WithVolumes(
			corev1ac.Volume().WithName("data").WithPersistentVolumeClaim(corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(names.Node(ordinal))),
			corev1ac.Volume().WithName("secrets").WithProjected(secrets)))
}

func agentArguments(network *bitcoinv1.BitcoinNetwork, ordinal int, founding regtest.Founding) []string {
	arguments := []string{
		"--data-dir=" + dataDir, "--secrets-dir=" + secretsDir,
		"--rpc-address=:" + strconv.Itoa(rpcPort), "--p2p-address=:" + strconv.Itoa(p2pPort),
		"--faucet-address=" + founding.FaucetAddress, "--founded-at=" + founding.Time.UTC().Format(time.RFC3339),
		"--identity=$(POD_UID)", "--host=$(POD_IP)",
	}
	for _, host := range certificateHosts(network, ordinal) {
		arguments = append(arguments, "--host="+host)
	}
	return arguments
}

func nodeContainer(image string) *corev1ac.ContainerApplyConfiguration {
	return corev1ac.Container().WithName("node").WithImage(image).WithImagePullPolicy(corev1.PullIfNotPresent).
		WithCommand("/bitcoin-agent").
		WithEnv(podField("POD_UID", "metadata.uid"), podField("POD_IP", "status.podIP")).
		WithPorts(
			corev1ac.ContainerPort().WithName("rpc").WithProtocol(corev1.ProtocolTCP).WithContainerPort(rpcPort),
			corev1ac.ContainerPort().WithName("p2p").WithProtocol(corev1.ProtocolTCP).WithContainerPort(p2pPort)).
		WithVolumeMounts(
			corev1ac.VolumeMount().WithName("data").WithMountPath(dataDir),
			corev1ac.VolumeMount().WithName("secrets").WithMountPath(secretsDir).WithReadOnly(true)).
		WithResources(corev1ac.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("64Mi"),
		})).
		WithStartupProbe(healthProbe(1, 3600)). // A long chain takes a while to restore.
		WithReadinessProbe(healthProbe(5, 2)).
		WithLivenessProbe(healthProbe(20, 3)).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(children.RestrictedContainer())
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
