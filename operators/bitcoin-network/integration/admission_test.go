package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/kit/testenv"
)

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	for _, test := range []struct{ name, spec, want string }{
		{strings.Repeat("a", bitcoinv1.MaxNameLength+1), "{}", "at most 55 characters"},
		{"a.b", "{}", "no dots"},
		{"1st", "{}", "start with a letter"},
		{"a", "{nodes: 0}", "greater than or equal to 1"},
		{"a", "{nodes: 201}", "less than or equal to 200"},
		{"a", "{secret: Not_A_Name}", "spec.secret"},
		{"a", "{secret: a-rpc}", "the operator writes a Secret of this name"},
		{"a", "{topology: {type: Tree}}", "use Auto, Mesh"},
		{"a", "{nodes: 51, topology: {type: mesh}}", "at most 50 nodes"},
		{"a", "{topology: {links: [[0, 1]]}}", "links need type: Custom"},
		{"a", "{topology: {type: Ring, degree: 3}}", "need type: Random"},
		{"a", "{topology: {type: Custom, links: [[0, 3]]}}", "a node that does not exist"},
		{"a", "{topology: {type: Custom, links: [[1, 1]]}}", "linked to itself"},
		{"a", "{partitions: [[0], [1]]}", "every node exactly once"},
		{"a", "{partitions: [[0, 1], [1]]}", "every node exactly once"},
		{"a", "{partitions: [[0], [3]]}", "a node that does not exist"},
		{"a", "{partitions: [[0, 1, 2]]}", "at least 2 items"},
		{"a", "{implementation: knots}", "use btcd or core"},
		{"a", "{nodeGroups: [{nodes: [3], implementation: core}]}", "a node that does not exist"},
		{"a", "{mining: {interval: '10'}}", "with its unit"},
		{"a", "{mining: {interval: 1ms}}", "at least 200ms"},
		{"a", "{mining: {interval: 1s, node: 3}}", "this node does not exist"},
		{"a", "{storage: {size: 5}}", "give a unit"},
		{"a", "{storage: {ephemeral: true, size: 1Gi}}", "has no volumes"},
	} {
		err := testenv.ApplyYAML(t.Context(), cluster, namespace, manifest(test.name, test.spec))
		if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %s: got %v, want a refusal with %q", test.name, test.spec, err, test.want)
		}
	}

	bare := &bitcoinv1.BitcoinNetwork{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "bare"}}
	if err := cluster.Create(t.Context(), bare); err != nil || bare.Spec.Nodes != 3 {
		t.Errorf("without a spec: %d nodes, %v", bare.Spec.Nodes, err)
	}
}

func TestTheLongestNameWorksAtTheLargestSize(t *testing.T) {
	f := newFixture(t)
	longest := bitcoinv1.NetworkName(strings.Repeat("a", bitcoinv1.MaxNameLength))
	for _, pod := range longest.Nodes() {
		f.kubelet.hold(pod, true)
	}
	f.must(cluster.Create(t.Context(), &bitcoinv1.BitcoinNetwork{
		ObjectMeta: f.named(string(longest)), Spec: bitcoinv1.BitcoinNetworkSpec{Nodes: bitcoinv1.MaxNodes},
	}))
	testenv.Eventually(t, func() error {
		var network bitcoinv1.BitcoinNetwork
		f.get(string(longest), &network)
		if network.Status.Replicas != bitcoinv1.MaxNodes || !condition("Ready", "NodesNotReady", "waiting to start")(network.Status) {
			return fmt.Errorf("%d pods, %v", network.Status.Replicas, network.Status.Conditions)
		}
		return nil
	})
}

func TestAnAuthorGainsNoSecretAndNoProgram(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	author := cluster.ClientAs(t, namespace,
		rbacv1.PolicyRule{APIGroups: []string{bitcoinv1.GroupVersion.Group}, Resources: []string{"bitcoinnetworks"}, Verbs: []string{"create", "patch"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"mine"}, Verbs: []string{"get"}})
	network := func(name, secret string) *bitcoinv1.BitcoinNetwork {
		return &bitcoinv1.BitcoinNetwork{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: bitcoinv1.BitcoinNetworkSpec{Secret: secret}}
	}
	refused := func(err error) bool {
		return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "Secret theirs, which you may not get")
	}
	testenv.Eventually(t, func() error { // The API server loads a policy in the background.
		if err := author.Create(t.Context(), network("a", "theirs"), client.DryRunAll); !refused(err) {
			return errors.Join(errors.New("a create was not refused"), err)
		}
		return nil
	})
	testenv.Must(t, author.Create(t.Context(), network("own", "mine")))
	testenv.Must(t, author.Create(t.Context(), network("generated", "")))
	testenv.Must(t, cluster.Create(t.Context(), network("admins", "theirs")))

	for _, test := range []struct {
		name, patch string
		allowed     bool
	}{
		{"own", `{"spec": {"secret": "theirs"}}`, false},
		{"generated", `{"spec": {"secret": "theirs"}}`, false},
		{"admins", `{"spec": {"nodes": 5}}`, false},
		{"admins", `{"metadata": {"labels": {"team": "a"}}}`, true},
		{"own", `{"spec": {"nodes": 5}}`, true},
	} {
		err := author.Patch(t.Context(), network(test.name, ""), client.RawPatch(types.MergePatchType, []byte(test.patch)))
		if test.allowed && err != nil || !test.allowed && !refused(err) {
			t.Errorf("%+v: got %v", test, err)
		}
	}

	testenv.Must(t, testenv.ApplyYAML(t.Context(), cluster, namespace, manifest("custom", "{image: theirs, args: [-a]}")))
	for patch, allowed := range map[string]bool{
		`{"nodes": 5}`: true, `{"nodeGroups": [{"nodes": [0], "implementation": "core"}]}`: true,
		`{"image": "mine"}`: false, `{"args": ["-blocknotify=x"]}`: false, `{"nodeGroups": [{"nodes": [0], "args": ["-b"]}]}`: false,
	} {
		err := author.Patch(t.Context(), network("custom", ""), client.RawPatch(types.MergePatchType, []byte(`{"spec": `+patch+`}`)), client.DryRunAll)
		if allowed && err != nil || !allowed && (err == nil || !strings.Contains(err.Error(), "may create pods")) {
			t.Errorf("%s: got %v", patch, err)
		}
	}
}
