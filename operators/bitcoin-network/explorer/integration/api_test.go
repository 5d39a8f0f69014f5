package integration

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/browse"
	"windlass.dev/operators/kit/pki"
	"windlass.dev/operators/kit/testenv"
)

func testDiscovery(t *testing.T, f *fixture) {
	// Namespace deletion and the garbage collector take only what has the verb delete, and `get all` only a category.
	got := strings.Join(strings.Fields(f.kubectl("api-resources", "--api-group=explorer.windlass.dev", "--output=wide", "--no-headers")), " ")
	if want := "bitcoinblocks btcblock explorer.windlass.dev/v1 true BitcoinBlock get,list " +
		"bitcointransactions btctx explorer.windlass.dev/v1 true BitcoinTransaction get,list"; got != want {
		t.Errorf("the resources are %q", got)
	}
	f.says(f.await("explain", "bitcointransactions.inputs"), "Inputs are the outputs that it spends", "sequence <integer>")
	f.says(f.await("explain", "btcblock.metadata.labels"), "Map of string keys")
	f.says(f.await("explain", "btcblock.height", "--output=plaintext-openapiv2"), "the number of blocks before this one")
	for _, arguments := range [][]string{{"delete", "btcblock", "net.1"}, {"get", "btcblock", "--watch"}} {
		output, _ := f.tryKubectl(arguments...)
		f.says(output, "MethodNotAllowed")
	}
	config := cluster.Config()
	config.AcceptContentTypes = "application/vnd.kubernetes.protobuf,application/json"
	user, err := client.New(config, client.Options{Scheme: cluster.Scheme()})
	testenv.Must(t, err)
	testenv.Must(t, user.List(t.Context(), &explorerv1.BitcoinBlockList{}, client.InNamespace(f.namespace)))
}

func testAccess(t *testing.T, f *fixture) {
	var viewer rbacv1.ClusterRole
	shipped, err := os.ReadFile(testenv.RepositoryPath("deploy/charts/explorer/files/user-roles.yaml"))
	testenv.Must(t, err)
	testenv.Must(t, yaml.Unmarshal(shipped, &viewer))
	n := f.newNetwork("net", 1)
	granted := cluster.As(t, f.namespace, viewer.Rules...).Impersonate.UserName
	f.says(f.kubectl("get", "btcblock", "tip", "--as="+granted), n.block(0, 200).BlockHash().String())
	output, _ := f.tryKubectl("get", "btcblock", "--all-namespaces", "--as="+granted)
	f.says(output, "Forbidden")

	// The API server refuses before it forwards, so only a direct call shows the explorer's own checks.
	var service apiregistrationv1.APIService
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKey{Name: "v1.explorer.windlass.dev"}, &service))
	other, err := pki.EnsureAuthority(pki.Pair{}, "other", time.Now())
	testenv.Must(t, err)
	for _, call := range []struct {
		signer       *pki.Authority
		caller, user string
		want         int
	}{
		{&frontProxy, proxyName, granted, http.StatusOK},
		{&frontProxy, proxyName, "nobody", http.StatusForbidden},
		{&frontProxy, "another-name", granted, http.StatusUnauthorized},
		{&other, proxyName, granted, http.StatusUnauthorized},
		{nil, "no certificate", granted, http.StatusUnauthorized},
	} {
		config := &tls.Config{RootCAs: pki.Pool(service.Spec.CABundle), ServerName: "explorer.windlass-system.svc"}
		if call.signer != nil {
			pair, err := call.signer.EnsureLeaf(pki.Pair{}, pki.Identity{CommonName: call.caller}, time.Now())
			testenv.Must(t, err)
			certificate, err := pair.TLS()
			testenv.Must(t, err)
			config.Certificates = append(config.Certificates, certificate)
		}
		request, err := http.NewRequest(http.MethodGet, fmt.Sprintf("https://%s/apis/explorer.windlass.dev/v1/namespaces/%s/bitcoinblocks/tip", f.address, f.namespace), nil)
		testenv.Must(t, err)
		request.Header.Set("X-Remote-User", call.user)
		response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
		testenv.Must(t, err)
		if _ = response.Body.Close(); response.StatusCode != call.want {
			t.Errorf("%s, for %s, got %s, want %d", call.caller, call.user, response.Status, call.want)
		}
	}

	n.secret.OwnerReferences = nil
	testenv.Must(t, cluster.Update(t.Context(), n.secret))
	before := n.nodes[0].requests.Load()
	f.says(fmt.Sprint(f.get(&explorerv1.BitcoinBlock{}, "tip")), "Secret net-rpc: it does not belong to the network")
	if n.nodes[0].requests.Load() != before {
		t.Error("someone else's Secret was sent to a node")
	}
}

// With the chart's value namespaces, the explorer has no rights elsewhere, and must not need any.
func testConfined(t *testing.T, f *fixture) {
	f.newNetwork("net", 1)
	confined := cluster.ClientAs(t, f.namespace,
		rbacv1.PolicyRule{APIGroups: []string{"bitcoin.windlass.dev"}, Resources: []string{"bitcoinnetworks"}, Verbs: []string{"list"}},
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}})
	source := browse.NewSource(confined, []string{f.namespace, f.namespace}, f.open)
	for namespace, want := range map[string]int{"": 201, f.namespace: 201, "default": 0} {
		if blocks, _, err := browse.Blocks.List(t.Context(), source, namespace, &internalversion.ListOptions{}); err != nil || len(blocks) != want {
			t.Errorf("namespace %q has %d blocks (%v), want %d", namespace, len(blocks), err, want)
		}
	}
}

func testBadInput(t *testing.T, f *fixture) {
	for q, want := range map[query]string{
		{fields: "colour=red"}:        `there is no field "colour" to select by; use network, node, height`,
		{fields: "height=-1"}:         `height: "-1" is not a number from 0`,
		{labels: "height=9999999999"}: `is not a number from 0`,
		{labels: "node=first"}:        `node: "first" is not an ordinal`,
		{fields: "block=abc"}:         `"abc" is not a hash of 64 hex digits`,
		{fields: "txid=\x1b[2J"}:      `"\x1b[2J" is not a hash`,
		{labels: "state=lost"}:        `neither mempool nor confirmed`,
		{labels: "coinbase=maybe"}:    `neither true nor false`,
		{fields: "metadata.name=net"}: `metadata.name must be <network>.<txid>`,
		{fields: "address=bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4"}: `is a mainnet address`,
		{next: "nonsense"}: `the continue token is not one of the explorer's`,
	} {
		_, err := f.list(&explorerv1.BitcoinTransactionList{}, q)
		if f.says(fmt.Sprint(err), want); !apierrors.IsBadRequest(err) {
			t.Errorf("%+v gives %v", q, err)
		}
	}
	for labels, want := range map[string]string{"colour=red": `have no label "colour"`, "network=typo": `no BitcoinNetwork is named "typo"`} {
		warned, err := f.list(&explorerv1.BitcoinBlockList{}, query{labels: labels})
		testenv.Must(t, err)
		f.says(warned, want)
	}
	err := f.get(&explorerv1.BitcoinBlock{}, "net.latest")
	if f.says(fmt.Sprint(err), "a name is <network>.<hash, height or tip>"); !apierrors.IsNotFound(err) {
		t.Errorf("a malformed name gives %v", err)
	}
}
