package harness

import (
	"context"
	"fmt"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// DevS3 names the development S3 server's namespace, and the Secret in the namespace default that opens it.
const DevS3 = "dev-s3"

// CopyDevS3Secret puts that Secret into the namespace.
func (s *Scope) CopyDevS3Secret() {
	s.Helper()
	var secret corev1.Secret
	s.In("default").Get(&secret, DevS3)
	s.Must(s.Client.Create(s.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: DevS3}, Data: secret.Data}))
}

// DevBucket opens the development S3 server's bucket, until the step ends or the server stops.
func (s *Scope) DevBucket() Bucket {
	s.Helper()
	var secret corev1.Secret
	s.In("default").Get(&secret, DevS3)
	pod := s.waitDevS3Pods(1)[0].Name
	s.In(DevS3).WaitReady(&corev1.Pod{}, pod)
	return s.In(DevS3).OpenBucket(pod, &secret)
}

// StopDevS3 stops that server for everyone, until start is called or the step ends.
func (s *Scope) StopDevS3() (start func()) {
	s.Helper()
	scale := func(replicas int) {
		deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: DevS3, Name: "s3"}}
		patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
		// The test's own context has ended by the time of a cleanup.
		s.Must(s.Client.Patch(context.Background(), deployment, client.RawPatch(types.MergePatchType, patch)))
	}
	start = sync.OnceFunc(func() { scale(1) })
	s.Cleanup(start)
	scale(0)
	s.waitDevS3Pods(0)
	return start
}

func (s *Scope) waitDevS3Pods(count int) (pods []corev1.Pod) {
	s.Helper()
	s.Eventually(fmt.Sprint(count, " pods of the S3 server"), Patience, func() error {
		if pods = s.In(DevS3).Pods(client.MatchingLabels{"app.kubernetes.io/name": "s3"}); len(pods) != count {
			return fmt.Errorf("there are %d", len(pods))
		}
		return nil
	})
	return pods
}
