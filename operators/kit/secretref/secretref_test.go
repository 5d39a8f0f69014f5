package secretref_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/kit/startup"
	"windlass.dev/operators/kit/testenv"
)

var cluster *testenv.Cluster

func TestMain(m *testing.M) { testenv.Main(m, &cluster, nil) }

func TestRead(t *testing.T) {
	namespace := cluster.Namespace(t)
	testenv.Must(t, cluster.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "login"},
		StringData: map[string]string{"unix": "a\n", "windows": "b\r\n", "spaces": " c\nd ", "blank": "\n"},
	}))
	values, err := secretref.Read(t.Context(), cluster, namespace, "login", "windows", "unix", "spaces")
	if want := []string{"b", "a", " c\nd "}; err != nil || !slices.Equal(values, want) {
		t.Errorf("got %q, %v; want %q", values, err, want)
	}

	for name, want := range map[string]outcome.Problem{
		"login":  {Stalled: true, Reason: "SecretIncomplete", Message: "Secret login has no value for blank and other; add it"},
		"absent": {Stalled: true, Reason: "SecretMissing", Message: "Secret absent does not exist; create it with unix and blank and other"},
	} {
		_, err := secretref.Read(t.Context(), cluster, namespace, name, "unix", "blank", "other")
		if got, ok := errors.AsType[*outcome.Problem](err); !ok || *got != want {
			t.Errorf("got %#v, want %+v", err, want)
		}
	}

	if _, err := secretref.Read(t.Context(), cluster.ClientAs(t, namespace), namespace, "login", "unix"); !apierrors.IsForbidden(err) {
		t.Errorf("without the right to read: got %v, want the API server's refusal", err)
	}
}

// A ConfigMap stands in for a resource whose spec names a Secret.
func TestWatchWakesTheObjectThatNamesASecret(t *testing.T) {
	namespace := cluster.Namespace(t)
	named := func(user *corev1.ConfigMap) []string { return []string{user.Data["secret"]} }
	var seen sync.Map
	setup := func(ctx context.Context, rt *startup.Runtime) error {
		secrets, err := secretref.Watch(ctx, rt, &corev1.ConfigMap{}, &corev1.ConfigMapList{}, named)
		if err != nil {
			return err
		}
		record := reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			values, _ := secretref.Read(ctx, rt.GetAPIReader(), namespace, "login", "password")
			seen.Store(request.Name, fmt.Sprint(values))
			return ctrl.Result{}, nil
		})
		return ctrl.NewControllerManagedBy(rt).For(&corev1.ConfigMap{}).WatchesRawSource(secrets).Complete(record)
	}
	await := func(user, want string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if got, _ := seen.Load(user); got != want {
				return fmt.Errorf("%s last saw %v, want %s", user, got, want)
			}
			return nil
		})
	}
	// As in the operators, the manager's own cache holds only labelled Secrets.
	component := startup.Component{Name: "test", Children: []client.Object{&corev1.Secret{}}, Setup: setup}
	testenv.Launch(t, cluster.Config(), component, startup.Options{Namespaces: []string{namespace}})
	for user, secret := range map[string]string{"user": "login", "bystander": "other"} {
		testenv.Must(t, cluster.Create(t.Context(), &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: user}, Data: map[string]string{"secret": secret},
		}))
		await(user, "[]")
	}

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "login"}, StringData: map[string]string{"password": "one"}}
	testenv.Must(t, cluster.Create(t.Context(), secret))
	await("user", "[one]")
	secret.StringData = map[string]string{"password": "two"}
	testenv.Must(t, cluster.Update(t.Context(), secret))
	await("user", "[two]")
	await("bystander", "[]")
	testenv.Must(t, cluster.Delete(t.Context(), secret))
	await("user", "[]")
}
