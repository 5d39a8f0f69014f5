package integration

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	"windlass.dev/operators/bitcoin-network/internal/rpc"
	"windlass.dev/operators/kit/testenv"
)

// awaitCredentials waits until the RPC Secret holds credentials that pass the check, and each node takes them.
func (f *fixture) awaitCredentials(passes func(rpc.Credentials) bool) {
	f.Helper()
	testenv.Eventually(f.T, func() error {
		if !passes(f.endpoint(0).Credentials) {
			return errors.New("the RPC Secret has other credentials")
		}
		return nil
	})
	for ordinal := range f.pods() {
		f.awaitView(ordinal, func(view rpc.View) bool { return view.Tip.Height >= 200 })
	}
}

func (f *fixture) requireRefused(node rpc.Endpoint) {
	f.Helper()
	if _, err := node.Observe(f.Context(), rpc.Tip{}); !errors.Is(err, rpc.ErrRefused) {
		f.Fatalf("got %v, want a refusal", err)
	}
}

func TestCredentialsFromASecret(t *testing.T) {
	f := newFixture(t)
	const user, password = `al:ice "marker" ü`, " marker #;=$(POD_IP) `x` \\ \"'\nrpclisten=1 密码 \xff"
	f.apply("{nodes: 2, secret: mine}")
	f.await(condition("Stalled", "SecretMissing", "Secret mine does not exist"))
	secret := &corev1.Secret{ObjectMeta: f.named("mine"), Data: map[string][]byte{"BC_RPC_USER": []byte(user)}}
	f.must(cluster.Create(t.Context(), secret))
	f.await(condition("Stalled", "SecretIncomplete", "BC_RPC_PASSWORD"))
	if pods := f.pods(); len(pods) > 0 {
		t.Fatalf("%d nodes run without the user's credentials", len(pods))
	}

	secret.Data["BC_RPC_PASSWORD"] = []byte(password)
	f.must(cluster.Update(t.Context(), secret))
	f.await(settledAt(200))
	f.awaitCredentials(func(got rpc.Credentials) bool { return got.User == user && got.Password == password })
	runs, old := f.runs(), f.endpoint(1)

	secret.Data["BC_RPC_PASSWORD"] = []byte("second marker")
	f.must(cluster.Update(t.Context(), secret))
	f.awaitCredentials(func(got rpc.Credentials) bool { return got.Password == "second marker" })
	f.requireRefused(old)

	// Without the Secret the nodes keep their credentials, and are still observed.
	f.must(cluster.Delete(t.Context(), secret))
	f.mine(0, 1)
	f.await(condition("Stalled", "SecretMissing", ""), func(status bitcoinv1.BitcoinNetworkStatus) bool { return status.Height == 201 })

	old = f.endpoint(1)
	f.apply("{nodes: 2}")
	f.awaitCredentials(func(got rpc.Credentials) bool { return !strings.Contains(got.User+got.Password, "marker") })
	f.requireRefused(old)
	f.await(settledAt(201))
	if got := f.runs(); got != runs {
		t.Errorf("new credentials restarted a node: %s, then %s", runs, got)
	}

	for _, list := range []client.ObjectList{&corev1.PodList{}, &corev1.EventList{}, &bitcoinv1.BitcoinNetworkList{}} {
		f.must(cluster.List(t.Context(), list, client.InNamespace(f.namespace)))
		if text, err := json.Marshal(list); err != nil || bytes.Contains(text, []byte("marker")) {
			t.Errorf("credentials are in %s (%v)", text, err)
		}
	}
	if strings.Contains(f.kubelet.logs(), "marker") {
		t.Error("credentials are in a node's log")
	}
}

func TestGeneratedCredentials(t *testing.T) {
	f := newFixture(t)
	f.apply("{nodes: 1}")
	f.await(settledAt(200))
	host, secret := "net-rpc."+f.namespace+".svc", f.secret(names.RPC())
	if string(secret["url"]) != "https://"+host+":18443" || string(secret["p2p"]) != host+":18444" || len(secret["password"]) < 20 {
		t.Errorf("url %s, p2p %s, a password of %d bytes", secret["url"], secret["p2p"], len(secret["password"]))
	}
	old := f.endpoint(0)
	wrong := old
	wrong.Password += "x"
	f.requireRefused(wrong)

	f.operator.Stop()
	for _, name := range []string{names.RPC(), names.Authority()} {
		f.must(cluster.Delete(t.Context(), &corev1.Secret{ObjectMeta: f.named(name)}))
	}
	f.startOperator("agent:1")
	testenv.Eventually(t, func() error {
		return cluster.Get(t.Context(), client.ObjectKey{Namespace: f.namespace, Name: names.RPC()}, &corev1.Secret{})
	})
	f.awaitCredentials(func(got rpc.Credentials) bool { return got.Password != old.Password && got.Authority != old.Authority })
	f.await(settledAt(200))
}
