package bench

import (
	"crypto/rand"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"windlass.dev/e2e/harness"
)

// storeName names the S3 server's pod and Service, and the Secret that opens it.
const storeName = "s3"

// store is an S3 server with HTTPS, without which pgBackRest does not work. Its data goes with the namespace.
type store struct {
	harness.Bucket
	credentials map[string]string
}

func startStore(s *harness.Scope, image string) store {
	host := storeName + "." + s.Namespace + ".svc.cluster.local"
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	s.Must(err)
	credentials := map[string]string{
		"AWS_ACCESS_KEY_ID": rand.Text(), "AWS_SECRET_ACCESS_KEY": rand.Text(), "AWS_REGION": "us-east-1",
		"AWS_ENDPOINT_URL": "https://" + host, "AWS_CA_BUNDLE": string(chain),
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: storeName}, StringData: credentials}
	s.Must(s.Client.Create(s.Context(), secret))
	s.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: s3-tls}
stringData: {tls.crt: %q, tls.key: %q}
---
apiVersion: v1
kind: Service
metadata: {name: s3}
spec: {selector: {app: s3}, ports: [{port: 443, targetPort: 8443}]}
---
apiVersion: v1
kind: Pod
metadata: {name: s3, labels: {app: s3}}
spec:
  terminationGracePeriodSeconds: 0
  enableServiceLinks: false # weed would read S3_PORT as a flag.
  securityContext: {runAsNonRoot: true, runAsUser: 999, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: s3
      image: %s
      command: [weed, server, -dir=/data, -ip=127.0.0.1, -master.peers=none, -master.telemetry=false,
        -volume.minFreeSpace=100MiB, -s3, -s3.ip.bind=0.0.0.0,
        -s3.port.https=8443, -s3.port.iceberg=0, -s3.cert.file=/tls/tls.crt, -s3.key.file=/tls/tls.key]
      env:
        # One volume holds a whole run. Writes would wait 15 s for a second.
        - {name: WEED_MASTER_VOLUME_GROWTH_COPY_1, value: "1"}
        - {name: AWS_ACCESS_KEY_ID, valueFrom: {secretKeyRef: {name: s3, key: AWS_ACCESS_KEY_ID}}}
        - {name: AWS_SECRET_ACCESS_KEY, valueFrom: {secretKeyRef: {name: s3, key: AWS_SECRET_ACCESS_KEY}}}
      resources: {requests: {cpu: 100m}}
      readinessProbe: {httpGet: {path: /healthz, port: 8333}, periodSeconds: 1, timeoutSeconds: 10}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      volumeMounts: [{name: data, mountPath: /data}, {name: tls, mountPath: /tls}]
  volumes: [{name: data, emptyDir: {}}, {name: tls, secret: {secretName: s3-tls}}]`, chain, key, image))
	s.WaitReady(&corev1.Pod{}, storeName)
	bucket := s.OpenBucket(storeName, secret)
	s.Eventually("the bucket", harness.Patience, bucket.Create)
	// The first upload makes the server create its volume, which no tool should pay for.
	bucket.Write("first", make([]byte, 1<<20))
	return store{bucket, credentials}
}

// mebibytes sums the objects under a prefix whose keys hold the text.
func (s store) mebibytes(prefix, text string) (sum float64) {
	for key, size := range s.Sizes(prefix + "/") {
		if strings.Contains(key, text) {
			sum += float64(size) / (1 << 20)
		}
	}
	return sum
}
