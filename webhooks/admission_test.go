package webhooks_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	chaosv1 "windlass.dev/apis/chaos/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/testenv"
)

// bodies holds what each kind needs besides its metadata.
var bodies = map[string]string{
	"ConfigMap":             "apiVersion: v1",
	"EndpointSlice":         "apiVersion: discovery.k8s.io/v1\naddressType: IPv4",
	"PersistentVolumeClaim": "apiVersion: v1\nspec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
	"Pod": `apiVersion: v1
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers: [{name: main, image: image, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`,
	"PodDisruptionBudget": "apiVersion: policy/v1",
	"Role":                "apiVersion: rbac.authorization.k8s.io/v1",
	"RoleBinding":         "apiVersion: rbac.authorization.k8s.io/v1\nroleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: none}",
	"Secret":              "apiVersion: v1",
	"Service":             "apiVersion: v1\nspec: {clusterIP: None}",
	"ServiceAccount":      "apiVersion: v1",
}

var childrenOfDB = []string{
	"Service db-rw", "Service db-ro", "EndpointSlice db-rw", "Secret db-app", "Secret db-pg-ca", "Secret db-pg-agent",
	"ServiceAccount db-pg-agent", "Role db-pg-agent", "RoleBinding db-pg-agent", "ConfigMap db-pg-state",
	"PodDisruptionBudget db-pg", "Pod db-pg-1", "PersistentVolumeClaim db-pg-9",
}

// namespaceWith returns a namespace that holds objects, given as "Kind name", with the three labels of a child.
func namespaceWith(t *testing.T, objects []string, kind, instance, operator string) string {
	t.Helper()
	namespace := cluster.Namespace(t)
	labels := fmt.Sprintf("{app.kubernetes.io/name: %q, app.kubernetes.io/instance: %q, app.kubernetes.io/managed-by: %q}", kind, instance, operator)
	for _, object := range objects {
		kind, name, _ := strings.Cut(object, " ")
		manifest := fmt.Sprintf("kind: %s\nmetadata: {name: %s, labels: %s}\n%s", kind, name, labels, bodies[kind])
		testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, namespace, manifest))
		// The service looks in the API server's watch cache first.
		cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: strings.Fields(bodies[kind])[1], Kind: kind}}
		testenv.Eventually(t, func() error {
			return cluster.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, cached, &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}})
		})
	}
	return namespace
}

// assertRefusal checks that err lists exactly as many causes as want, and has each "field: text" of it.
func assertRefusal(t *testing.T, err error, want ...string) {
	t.Helper()
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || len(refusal.ErrStatus.Details.Causes) != len(want) {
		t.Fatalf("got %v, want a refusal with %q", err, want)
	}
	for _, cause := range want {
		field, text, _ := strings.Cut(cause, ": ")
		if !slices.ContainsFunc(refusal.ErrStatus.Details.Causes, func(got metav1.StatusCause) bool {
			return got.Field == field && strings.Contains(got.Message, text)
		}) {
			t.Errorf("%q is not in %v", cause, err)
		}
	}
}

func collisions(objects []string) (causes []string) {
	for _, object := range objects {
		causes = append(causes, "metadata.name: "+object+", which already exists; choose another name")
	}
	return causes
}

func createStorageClass(t *testing.T, name string) *storagev1.StorageClass {
	t.Helper()
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: "example.com/none"}
	testenv.Must(t, cluster.Create(t.Context(), class))
	t.Cleanup(func() { testenv.Must(t, client.IgnoreNotFound(cluster.Delete(context.Background(), class))) })
	return class
}

func patch(body string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(body)) }

func TestStorageClass(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	namespace := cluster.Namespace(t)
	fast := createStorageClass(t, "fast")
	createStorageClass(t, "slow")

	const unknown = "spec.storage.storageClassName: no StorageClass has this name; create it, or use one of: fast, slow"
	for _, name := range []string{"fats", "Fast", "a/b"} {
		assertRefusal(t, cluster.Create(t.Context(), postgresql(namespace, "db", &name)), unknown)
	}
	testenv.Must(t, cluster.Create(t.Context(), postgresql(namespace, "default-class", nil)))
	testenv.Must(t, cluster.Create(t.Context(), postgresql(namespace, "no-class", new(""))))
	server := postgresql(namespace, "db", new("fast"))
	testenv.Must(t, cluster.Create(t.Context(), server))
	assertRefusal(t, cluster.Patch(t.Context(), server, patch(`{"spec": {"storage": {"storageClassName": "fats"}}}`)), unknown)

	// The world has changed under the resource. Only what an update changes is checked.
	testenv.Must(t, cluster.Delete(t.Context(), fast))
	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, namespace, "apiVersion: v1\nkind: Secret\nmetadata: {name: db-app}"))
	testenv.Must(t, cluster.Patch(t.Context(), server, patch(`{"spec": {"storage": {"size": "2Gi"}}}`)))
	testenv.Must(t, cluster.Patch(t.Context(), server, patch(`{"spec": {"storage": {"storageClassName": "slow"}}}`)))
}

func TestPostgresqlNames(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	t.Run("every collision and the storage class are refused at once", func(t *testing.T) {
		namespace := namespaceWith(t, childrenOfDB, "", "", "")
		assertRefusal(t, cluster.Create(t.Context(), postgresql(namespace, "db", new("unknown"))),
			append(collisions(childrenOfDB), "spec.storage.storageClassName: create it")...)
		testenv.Must(t, cluster.Create(t.Context(), postgresql(namespace, "another", nil)))
	})
	t.Run("another chart's release of the same name collides", func(t *testing.T) {
		namespace := namespaceWith(t, childrenOfDB[:1], "postgresql", "db", "Helm")
		assertRefusal(t, cluster.Create(t.Context(), postgresql(namespace, "db", nil)), collisions(childrenOfDB[:1])...)
	})
	t.Run("its own children and kept volumes do not", func(t *testing.T) {
		namespace := namespaceWith(t, childrenOfDB, "postgresql", "db", "postgresql-operator")
		testenv.Must(t, cluster.Create(t.Context(), postgresql(namespace, "db", nil)))
	})
	t.Run("nor does an object of another kind", func(t *testing.T) {
		namespace := namespaceWith(t, []string{"ConfigMap db-app", "Secret db-rw"}, "", "", "")
		testenv.Must(t, cluster.Create(t.Context(), postgresql(namespace, "db", nil)))
	})
}

func bitcoinNetwork(namespace string) *bitcoinv1.BitcoinNetwork {
	return &bitcoinv1.BitcoinNetwork{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "net"}}
}

func TestBitcoinNetworkNames(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	objects := []string{
		"Service net-rpc", "Service net-btc", "Secret net-rpc", "Secret net-btc-ca", "Secret net-btc-faucet",
		"Pod net-btc-0", "PersistentVolumeClaim net-btc-199",
	}
	own := namespaceWith(t, objects, "bitcoin-network", "net", "bitcoin-network-operator")
	testenv.Must(t, cluster.Create(t.Context(), bitcoinNetwork(own)))

	// These sort first, and push the claim that collides to the second page of a list.
	var crowd []string
	for i := range 500 {
		crowd = append(crowd, fmt.Sprintf("PersistentVolumeClaim a-%d", i))
	}
	foreign := namespaceWith(t, append(crowd, objects...), "", "", "")
	assertRefusal(t, cluster.Create(t.Context(), bitcoinNetwork(foreign)), collisions(objects)...)
}

func TestGreetingsAndMonkeys(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	namespace := namespaceWith(t, []string{"ConfigMap it-greeting"}, "", "", "")
	apply := func(kind, spec string) error {
		return testenv.ApplyYAML(t.Context(), cluster, namespace, manifest(kind, spec))
	}
	assertRefusal(t, apply("Greeting", "{message: Hello}"), collisions([]string{"ConfigMap it-greeting"})...)
	testenv.Must(t, apply("Monkey", "{selector: a=b, schedule: '0 9 * * 7', timeZone: Asia/Tokyo}"))
	assertRefusal(t, apply("Monkey", "{selector: a/b/c, schedule: '0 25 * * *', timeZone: Tokyo}"),
		"spec.selector: as for kubectl", "spec.schedule: give minute, hour", "spec.timeZone: such as Europe/Paris")
}

func TestBackupsAndDrills(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	namespace := cluster.Namespace(t)
	apply := func(kind, fields string) error {
		return testenv.ApplyYAML(t.Context(), cluster, namespace, manifest(kind, "{postgresql: db, "+fields+"}"))
	}
	const good, bad = "schedule: '30 2 * * 7', timeZone: Asia/Tokyo", "schedule: '0 0 31 2 *', timeZone: Tokyo"
	testenv.Must(t, apply("Backup", "credentialsSecret: s, destination: 's3://b/db?region=x', "+good))
	assertRefusal(t, apply("Backup", "credentialsSecret: s, destination: 's3://b/db?acl=x', "+good), "spec.destination: is unknown")
	assertRefusal(t, apply("Backup", "credentialsSecret: s, destination: 's3://b/../db', "+bad),
		"spec.destination: cannot hold", "spec.schedule: never comes", "spec.timeZone: such as Europe/Paris")
	testenv.Must(t, apply("RestoreDrill", good))
	assertRefusal(t, apply("RestoreDrill", bad), "spec.schedule: never comes", "spec.timeZone: such as Europe/Paris")
}

func TestAFailedLookUpIsReported(t *testing.T) {
	serve(t, cluster)
	awaitChecks(t, cluster)
	testenv.Must(t, cluster.Delete(t.Context(), &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: serviceRole}}))
	awaitAnswer(t, cluster, "looking for a Secret in the way")
	awaitAnswer(t, cluster, "listing StorageClasses")
}

func TestAnOutageBlocksOnlyWhatNeedsACheck(t *testing.T) {
	r := serve(t, cluster)
	awaitChecks(t, cluster)
	server := postgresql(cluster.Namespace(t), "db", new(createStorageClass(t, "fast").Name))
	server.Finalizers = []string{children.Finalizer}
	testenv.Must(t, cluster.Create(t.Context(), server))
	network := bitcoinNetwork(server.Namespace)
	testenv.Must(t, cluster.Create(t.Context(), network))

	hunter := &chaosv1.Monkey{ObjectMeta: metav1.ObjectMeta{Namespace: server.Namespace, Name: "hunter"}, Spec: chaosv1.MonkeySpec{Selector: "a"}}
	testenv.Must(t, cluster.Create(t.Context(), hunter))

	r.Stop()
	awaitAnswer(t, cluster, "failed calling webhook")
	if err := cluster.Patch(t.Context(), server, patch(`{"spec": {"storage": {"storageClassName": "slow"}}}`)); !apierrors.IsInternalError(err) {
		t.Errorf("another storage class: got %v, want it blocked", err)
	}

	testenv.Must(t, cluster.Patch(t.Context(), network, patch(`{"spec": {"nodes": 7}}`)))
	testenv.Must(t, cluster.Delete(t.Context(), network))
	testenv.Must(t, cluster.Patch(t.Context(), hunter, patch(`{"spec": {"suspend": true}}`)))
	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, server.Namespace, manifest("Book", "{title: a, authors: [b], isbn: 0-14-043944-7}")))
	testenv.Must(t, cluster.Status().Patch(t.Context(), server, patch(`{"status": {"pgPhase": "up"}}`)))
	testenv.Must(t, cluster.SubResource("scale").Patch(t.Context(), server.DeepCopy(), patch(`{"spec": {"replicas": 3}}`),
		client.WithSubResourceBody(&autoscalingv1.Scale{})))
	testenv.Must(t, cluster.Patch(t.Context(), server, patch(`{"spec": {"password": "new", "storage": {"size": "2Gi"}}}`)))
	testenv.Must(t, cluster.Patch(t.Context(), server, patch(`{"metadata": {"annotations": {"`+databasev1.SwitchoverAnnotation+`": "any"}}}`)))
	testenv.Must(t, cluster.Delete(t.Context(), server))
	testenv.Must(t, cluster.Patch(t.Context(), server, patch(`{"metadata": {"finalizers": null}}`)))
	if err := cluster.Get(t.Context(), client.ObjectKeyFromObject(server), server); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the resource gone", err)
	}
}

func TestItStartsWithNoGroupAndServesOneInstalledLater(t *testing.T) {
	bare, err := testenv.Start(nil, databasev1.AddToScheme)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, bare.Environment.Stop()) })
	serve(t, bare)

	_, err = envtest.InstallCRDs(bare.Config(), envtest.CRDInstallOptions{
		Paths: []string{testenv.RepositoryPath("deploy/charts/postgresql/generated/crds")},
	})
	testenv.Must(t, err)
	awaitChecks(t, bare)
}
