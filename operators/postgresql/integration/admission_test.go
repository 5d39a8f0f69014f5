package integration

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
)

func refusal(err error, want string) error {
	if err == nil || !strings.Contains(err.Error(), want) {
		return fmt.Errorf("got %v, want a refusal that says %q", err, want) //nolint:errorlint // It may be nil.
	}
	return nil
}

func TestTheSchemaRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	apply := func(name, fields string) error {
		return testenv.ApplyYAML(t.Context(), cluster, namespace, manifest(name, "spec: {"+fields+"}"))
	}
	testenv.Must(t, apply(strings.Repeat("a", 50), "storage: {size: 1000000000}"))
	testenv.Must(t, apply("existing", "defaultuser: ann, storage: {size: 2Gi}"))
	testenv.Must(t, apply("existing", "defaultUser: ann, storage: {size: 3G}"))
	for _, test := range []struct{ name, fields, want string }{
		{strings.Repeat("a", 51), "", "at most 50"},
		{"1st", "", "start it with a letter"},
		{"a.b", "", "letters, digits and hyphens"},
		{"db", "defaultUser: a, defaultuser: b", "two spellings"},
		{"db", "defaultUser: " + strings.Repeat("é", 32), "63 bytes"},
		{"db", "defaultUser: pg_monitor", "reserved"},
		{"db", "defaultuser: windlass_operator", "reserved"},
		{"db", `password: "a\0b"`, "NUL"},
		{"db", "password: a, passwordSecret: b", "not both"},
		{"db", "instances: 0", "greater than or equal to 1"},
		{"db", "instances: 10", "less than or equal to 9"},
		{"db", "version: 16", "supported values"},
		{"db", "storage: {size: 10}", "give a unit"},
		{"db", "storage: {size: 500m}", "give a unit"},
		{"db", "deletionPolicy: Purge", "supported values"},
		{"existing", "defaultUser: bob, storage: {size: 3G}", "cannot change"},
		{"existing", "storage: {size: 3G}", "cannot change"},
		{"existing", "defaultUser: ann, storage: {size: 1Gi}", "cannot shrink"},
	} {
		if err := refusal(apply(test.name, test.fields), test.want); err != nil {
			t.Errorf("%s {%s}: %v", test.name, test.fields, err)
		}
	}
}

func TestAnAuthorGainsNoRight(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	author := cluster.ClientAs(t, namespace,
		rbacv1.PolicyRule{APIGroups: []string{databasev1.GroupVersion.Group}, Resources: []string{"postgresqls"}, Verbs: []string{"*"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"mine"}, Verbs: []string{"get"}})
	apply := func(c client.Client, fields string) error {
		return testenv.ApplyYAML(t.Context(), c, namespace, manifest("db", "spec: {"+fields+"}"))
	}
	// The API server takes a moment to load a new policy.
	testenv.Eventually(t, func() error {
		return refusal(apply(client.NewDryRunClient(author), "passwordSecret: theirs"), "you may not read Secret theirs")
	})
	testenv.Must(t, refusal(apply(author, "image: other"), "may create pods"))
	testenv.Must(t, apply(author, "passwordSecret: mine"))
	testenv.Must(t, refusal(apply(author, "passwordSecret: theirs"), "you may not read"))
	testenv.Must(t, apply(cluster, "passwordSecret: theirs"))
	testenv.Must(t, refusal(apply(author, "passwordSecret: theirs, instances: 2"), "you may not read"))
}

func TestTheViewRoleGetsNoAccess(t *testing.T) {
	t.Parallel()
	var roles rbacv1.ClusterRoleList
	testenv.Must(t, cluster.List(t.Context(), &roles))
	aggregated := map[string]bool{}
	for _, role := range roles.Items {
		for label := range role.Labels {
			aggregated[label] = aggregated[label] || strings.Contains(fmt.Sprint(role.Rules), databasev1.GroupVersion.Group)
		}
	}
	if aggregated["rbac.authorization.k8s.io/aggregate-to-view"] || !aggregated["rbac.authorization.k8s.io/aggregate-to-edit"] {
		t.Errorf("the group is aggregated as follows: %v", aggregated)
	}
}

func TestAnAgentReachesOnlyItsOwnServer(t *testing.T) {
	f := newFixture(t)
	f.kubelet.hold("db-pg-1", "other-pg-1")
	f.apply("")
	f.must(testenv.ApplyYAML(t.Context(), cluster, f.namespace, manifest("other", "")))
	for _, pod := range []string{"db-pg-1", "other-pg-1"} {
		f.eventually(func() error { return f.get(pod, &corev1.Pod{}) })
	}
	config := cluster.Config()
	config.Impersonate.UserName = "system:serviceaccount:" + f.namespace + ":" + names.Agent()
	agent, err := client.New(config, client.Options{Scheme: cluster.Scheme()})
	f.must(err)

	for name, object := range map[string]client.Object{
		names.App(): &corev1.Secret{}, names.Authority(): &corev1.Secret{}, "other-pg-agent": &corev1.Secret{},
		"other-pg-state": &corev1.ConfigMap{}, "other-pg-1": &corev1.Pod{}, "other-rw": &discoveryv1.EndpointSlice{},
	} {
		if err := agent.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: name}, object); !apierrors.IsForbidden(err) {
			t.Errorf("reading %s gave %v", name, err)
		}
	}
	var slice discoveryv1.EndpointSlice
	var pod corev1.Pod
	f.eventually(func() error {
		f.must(f.get(names.ReadWrite(), &slice))
		slice.Labels[discoveryv1.LabelServiceName] = "other-rw"
		return refusal(agent.Update(t.Context(), &slice, client.DryRunAll), "no label but")
	})
	f.must(f.get("db-pg-1", &pod))
	patch := client.StrategicMergeFrom(pod.DeepCopy())
	pod.Spec.Containers[0].Image = "other"
	f.must(refusal(agent.Patch(t.Context(), &pod, patch), "may not change a pod's spec"))
}
