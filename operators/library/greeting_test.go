package library_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libraryv1 "windlass.dev/apis/library/v1"
	"windlass.dev/operators/kit/testenv"
)

func createGreeting(t *testing.T, namespace, message string) *libraryv1.Greeting {
	t.Helper()
	greeting := &libraryv1.Greeting{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "hello"}, Spec: libraryv1.GreetingSpec{Message: message}}
	testenv.Must(t, cluster.Create(t.Context(), greeting))
	return greeting
}

func awaitConfigMap(t *testing.T, greeting *libraryv1.Greeting) (configMap *corev1.ConfigMap) {
	t.Helper()
	testenv.Eventually(t, func() error {
		configMap = &corev1.ConfigMap{}
		err := cluster.Get(t.Context(), client.ObjectKey{Namespace: greeting.Namespace, Name: "hello-greeting"}, configMap)
		if err == nil && (configMap.Data["message"] != greeting.Spec.Message || !metav1.IsControlledBy(configMap, greeting)) {
			err = fmt.Errorf("got %+v", configMap)
		}
		return err
	})
	return configMap
}

func awaitGreeting(t *testing.T, greeting *libraryv1.Greeting, count int64, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(greeting), greeting)); greeting.Status.Count < count {
			return fmt.Errorf("the count is %d", greeting.Status.Count)
		}
		return testenv.ReadySays(greeting.Status.Conditions, greeting.Generation, text)
	})
}

func TestAGreetingReactsToEachOccasion(t *testing.T) {
	t.Parallel()
	greeting := createGreeting(t, cluster.Namespace(t), "100%s \x1b[2J\r\n"+strings.Repeat("書", 2000))
	operator := run(t, greeting.Namespace)
	cluster.AwaitEvent(t, greeting, "Created", "100%s \x1b[2J\r\n書")
	awaitConfigMap(t, greeting)

	merge(t, greeting, `{"spec": {"message": "Hello again"}}`)
	cluster.AwaitEvent(t, greeting, "Updated", "Hello again")
	merge(t, awaitConfigMap(t, greeting), `{"data": {"message": "tampered"}}`)
	merge(t, awaitConfigMap(t, greeting), `{"metadata": {"labels": null}, "data": null}`)
	testenv.Must(t, cluster.Delete(t.Context(), awaitConfigMap(t, greeting)))
	awaitConfigMap(t, greeting)

	operator.Stop()
	operator = run(t, greeting.Namespace)
	cluster.AwaitEvent(t, greeting, "Resumed", "Hello again")
	if awaitGreeting(t, greeting, 2, "Ready"); greeting.Status.Count != 2 {
		t.Errorf("a creation and a change count as %d", greeting.Status.Count)
	}

	began := time.Now()
	merge(t, greeting, `{"spec": {"interval": "1s"}}`)
	if awaitGreeting(t, greeting, 5, "Ready"); time.Since(began) < 2*time.Second {
		t.Errorf("two intervals took %s", time.Since(began))
	}
	cluster.AwaitEvent(t, greeting, "Timer", "Hello again")

	operator.Stop()
	testenv.Must(t, cluster.Delete(t.Context(), greeting))
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(greeting), greeting))
	run(t, greeting.Namespace)
	cluster.AwaitEvent(t, greeting, "Deleted", "Hello again")
	testenv.Eventually(t, func() error {
		if err := cluster.Get(t.Context(), client.ObjectKeyFromObject(greeting), greeting); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it has the finalizers %v", greeting.Finalizers)
		}
		return nil
	})
}

func TestAStrangersConfigMapIsLeftAlone(t *testing.T) {
	t.Parallel()
	theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace(t), Name: "hello-greeting"}}
	testenv.Must(t, cluster.Create(t.Context(), theirs))
	run(t, theirs.Namespace)
	awaitGreeting(t, createGreeting(t, theirs.Namespace, "Hello"), 1, "NameTaken: ConfigMap hello-greeting")
	if testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(theirs), theirs)); len(theirs.Data) > 0 {
		t.Errorf("it has %v", theirs.Data)
	}
}
