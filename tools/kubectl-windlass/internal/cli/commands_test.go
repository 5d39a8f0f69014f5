package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/testenv"
	"windlass.dev/tools/kubectl-windlass/internal/exit"
)

// newShop has a Ready server with a backup, and a network whose one node answers.
func newShop(t *testing.T) session {
	s := newSession(t, `
apiVersion: database.windlass.dev/v1
kind: Postgresql
metadata: {name: shop}
spec: {instances: 2, password: inline-password, storage: {size: 3Gi}}
---
apiVersion: bitcoin.windlass.dev/v1
kind: BitcoinNetwork
metadata: {name: net}
---
apiVersion: v1
kind: Secret
metadata: {name: net-rpc}`)
	s.setStatus(&databasev1.Postgresql{}, "shop", `{conditions: [`+condition("Ready", "True", "Ready", "up")+`], active: {name: shop-pg-1},
  instances: [{name: shop-pg-1, healthy: true, role: primary}, {name: shop-pg-2, healthy: true, role: standby}],
  archive: {destination: "s3://backups/shop", credentialsSecret: keys, history: h1, window: {from: "2020-01-01T00:00:00.000000Z", to: "2020-01-02T00:00:00.000000Z"}}}`)
	s.setStatus(&bitcoinv1.BitcoinNetwork{}, "net", `{conditions: [`+condition("Ready", "False", "NodesNotReady", `\e[2J`)+`],
  nodes: [{ordinal: 0, ready: true, nodeName: net-btc-0, dnsName: net-btc-0}]}`)
	return s
}

func TestExitCodes(t *testing.T) {
	s := newShop(t)
	for _, test := range []struct {
		args string
		code exit.Code
		text string
	}{
		{"STATUS PG Shop", exit.OK, "└─ shop-pg-2"},
		{"status shop -o YAML", exit.OK, "ready: true"},
		{"status", exit.Failed, `NodesNotReady  \x1b[2J`},
		{"status -A -o json", exit.Failed, `"namespace": "` + s.namespace},
		{"status backups", exit.NotFound, "No resources found"},
		{"status nothing", exit.NotFound, "no Windlass resource is named nothing"},
		{"status books", exit.NotFound, "the kind Book is not installed"},
		{"status -o wide", exit.Usage, "give one of text, json, yaml, dot"},
		{"status --server=https://" + testenv.FreeAddress(), exit.Unreachable, "refused"},
		{"version --client", exit.OK, "kubectl-windlass  test"},
		{"pg swichover shop", exit.Usage, "did you mean switchover?"},
		{"pg psql", exit.Usage, "give the name of a Postgresql"},
		{"pg psql other", exit.NotFound, `"other" not found`},
		{"pg psql shop --standby --instance=1", exit.Usage, "none of the others"},
		{"pg switchover shop 1", exit.OK, "is the primary already"},
		{"pg switchover pg 1", exit.NotFound, `"pg" not found`},
		{"pg restore copy --from=shop --time=", exit.Usage, "--time is empty"},
		{"btc mine net --address=", exit.Usage, "--address is empty"},
		{"pg switchover shop 7", exit.NotFound, "it has [shop-pg-1, shop-pg-2]"},
		{"pg backup shop --timeout=-1s", exit.Usage, "negative"},
		{"pg backup shop --destination=/tmp", exit.Usage, "give s3://bucket/path"},
		{"pg backup shop --dry-run", exit.OK, "credentialsSecret: keys\n  destination: s3://backups/shop"},
		{"pg backup shop --timeout=100ms", exit.Timeout, "The request stands"},
		{"pg restore copy", exit.Usage, "[from source]"},
		{"pg restore copy --from=shop --dry-run", exit.OK, "history: h1\n    source: s3://backups/shop\n  storage:\n    size: 3Gi"},
		{"pg restore copy --from=shop --lsn=soon", exit.Usage, "give an LSN"},
		{"pg restore shop --from=shop", exit.Failed, "already exists"},
		{"btc mine net 0", exit.Usage, "BLOCKS must be"},
		{"btc reorg net 101", exit.Usage, "less than or equal to 100"},
		{"btc rpc net getblockcount --node=3", exit.Usage, "there is no node 3"},
		{"connect net --node=1", exit.Failed, "node 1 has not started"},
		{"connect net --standby", exit.Usage, "--standby is for a Postgresql"},
	} {
		if output := s.expect(test.args, test.code, test.text); strings.ContainsRune(output, '\x1b') || strings.Contains(output, "inline-password") {
			t.Errorf("%s printed an escape or the password:\n%q", test.args, output)
		}
	}
}

func TestRBACApplies(t *testing.T) {
	s := newShop(t)
	viewer := "--as=" + control.As(t, s.namespace, rbacv1.PolicyRule{
		APIGroups: []string{databasev1.GroupVersion.Group, bitcoinv1.GroupVersion.Group, ""},
		Resources: []string{"postgresqls", "bitcoinnetworks"}, Verbs: []string{"get", "list"},
	}, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, ResourceNames: []string{"net-rpc"}, Verbs: []string{"get"}}).Impersonate.UserName
	s.expect("status pg/shop "+viewer, exit.OK, "warning: you may not list Backup")
	for args, text := range map[string]string{
		"status --as=stranger":               "cannot list",
		"report --as=stranger":               "cannot list",
		"status pg/shop --watch " + viewer:   "cannot watch",
		"pg switchover shop " + viewer:       "cannot patch",
		"pg hibernate shop " + viewer:        "cannot patch",
		"pg backup shop " + viewer:           "cannot create",
		"pg restore b --from=shop " + viewer: "cannot list",
		"pg psql shop " + viewer:             "pods/exec",
		"connect shop " + viewer:             `secrets "shop-app" is forbidden`,
		"connect net " + viewer:              "pods/portforward",
		"btc rpc net ping " + viewer:         "pods/portforward",
		"btc mine net " + viewer:             "cannot create",
	} {
		s.expect(args, exit.Forbidden, text)
	}
}

func TestHibernateOwnsOneField(t *testing.T) {
	s := newShop(t)
	var pg databasev1.Postgresql
	s.expect("pg hibernate shop --wait=false", exit.OK, "is asked to hibernate")
	s.get(&pg, "shop")
	var owned []string
	for _, entry := range pg.ManagedFields {
		if entry.Manager == "kubectl-windlass" {
			owned = append(owned, entry.FieldsV1.String())
		}
	}
	if got := strings.Join(owned, " "); !strings.Contains(got, `{"f:spec":{"f:hibernate":{}}}`) || len(owned) != 1 {
		t.Errorf("the plugin owns %s", got)
	}
}

func awaitOutput(t *testing.T, output *screen, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if !strings.Contains(output.String(), text) {
			return fmt.Errorf("%q is not in:\n%s", text, output)
		}
		return nil
	})
}

func TestSwitchoverHearsOnlyItsOwnRefusal(t *testing.T) {
	s := newShop(t)
	refuse := func(message string) {
		var pg databasev1.Postgresql
		s.get(&pg, "shop")
		testenv.Must(t, control.Create(t.Context(), &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "refusal-"}, Reason: "RequestRefused", Message: message,
			InvolvedObject: corev1.ObjectReference{Namespace: s.namespace, UID: pg.UID, ResourceVersion: pg.ResourceVersion},
		}))
	}
	refuse("an earlier request")
	output, expect := s.start("pg switchover shop 2")
	awaitOutput(t, output, "waiting for Postgresql shop")
	refuse("an election began")
	expect(exit.Failed, "the operator refused: an election began")
}

func TestWaitsEndOnFailureAndDeletion(t *testing.T) {
	s := newShop(t)
	output, expect := s.start("pg backup shop --name=doomed")
	awaitOutput(t, output, "waiting for Backup doomed")
	s.setStatus(&databasev1.Backup{}, "doomed", `{progress: 40%, conditions: [`+condition("Ready", "False", "Running", "backing up")+`]}`)
	awaitOutput(t, output, "backing up: 40%")
	s.setStatus(&databasev1.Backup{}, "doomed", `{conditions: [`+condition("Ready", "False", "Failed", "no bucket")+`, `+condition("Stalled", "True", "Failed", "")+`]}`)
	expect(exit.Failed, "Backup doomed: Failed: no bucket")

	output, expect = s.start("pg restore copy --from=shop")
	awaitOutput(t, output, "waiting for Postgresql copy")
	testenv.Must(t, control.Delete(t.Context(), &databasev1.Postgresql{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "copy"}}))
	expect(exit.NotFound, "Postgresql copy was deleted")
}

func TestOldScenariosAreTidied(t *testing.T) {
	s := newShop(t)
	done := "conditions: [" + condition("Complete", "True", "StepsDone", "") + "]"
	create := func(args, status string) string {
		name := strings.Fields(s.expect(args+" --wait=false", exit.OK, "is created"))[1]
		s.setStatus(&bitcoinv1.BitcoinScenario{}, name, status)
		return name
	}
	testenv.Must(t, testenv.ApplyYAML(t.Context(), control, s.namespace,
		"apiVersion: bitcoin.windlass.dev/v1\nkind: BitcoinScenario\nmetadata: {name: users-own}\nspec: {network: net, steps: [{heal: {}}]}"))
	s.setStatus(&bitcoinv1.BitcoinScenario{}, "users-own", "{"+done+"}")
	kept := map[string]bool{
		"users-own": true, create("btc partition net 0", "{partition: [[0], [1, 2]], "+done+"}"): true,
		create("btc mine net", "{"+done+"}"): false, create("btc mine net", "{progress: 0/1}"): true,
	}
	for name, want := range kept {
		if err := control.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &bitcoinv1.BitcoinScenario{}); (err == nil) != want {
			t.Errorf("%s should be kept: %t; got %v", name, want, err)
		}
	}
}

func TestWatchShowsChangesUntilInterrupted(t *testing.T) {
	s := newShop(t)
	ctx, interrupt := context.WithCancel(t.Context())
	output, ended := &screen{}, make(chan error)
	go func() { ended <- s.run(ctx, output, "kubectl-windlass", "status shop --watch") }()
	awaitOutput(t, output, "✓ Postgresql shop")
	s.expect("pg backup shop --name=new --wait=false", exit.OK, "is created")
	awaitOutput(t, output, "… Backup new")
	interrupt()
	if err := <-ended; !errors.Is(err, exit.OK) {
		t.Error(err)
	}
}

func TestCompletion(t *testing.T) {
	s := newShop(t)
	for args, want := range map[string]string{
		"pg psql ":            "shop",
		"pg switchover shop ": "shop-pg-1 shop-pg-2",
		"btc mine btcnet/":    "btcnet/net",
		"status PG s":         "shop",
		"status bitcoinn":     "bitcoinnetwork",
		"status -o do":        "text json yaml dot",
	} {
		var output screen
		_ = s.run(t.Context(), &output, "/bin/"+completer, args)
		if got, _, _ := strings.Cut(output.String(), "\n:"); strings.ReplaceAll(got, "\n", " ") != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}
