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

func TestASpecMayNameOnlyASecretThatItsAuthorMayGet(t *testing.T) {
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
}
