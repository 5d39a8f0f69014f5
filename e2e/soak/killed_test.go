package soak

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/e2e/harness"
)

var kills = flag.Int("kills", 100, "least number of times that each operator is killed; the last round is finished")

// The phases of a round. To abandon is to delete a resource whose creation a kill has cut short.
const creating, changing, abandoning, deleting = "create", "change", "abandon", "delete"

// TestKilledOperatorsLeaveNothingAndRepeatNothing takes all kinds of each operator through their lives, round after round.
func TestKilledOperatorsLeaveNothingAndRepeatNothing(t *testing.T) {
	for _, operator := range []struct {
		component string
		// stride must leave room for the writes of a restart, or no work gets done between kills.
		stride float64
		// prepare returns a round, whose resources all have names that begin with name.
		prepare func(*killer) (round func(name string))
	}{
		{"postgresql", 4, postgresqlRounds}, {"bitcoin-network", 3, bitcoinRounds}, {"library", 3, libraryRounds}, {"chaos", 1.5, chaosRounds},
	} {
		t.Run(operator.component, func(t *testing.T) {
			t.Parallel()
			k := startKiller(harness.Connect(t, harness.DevelopmentCluster).NewScope(t), operator.component, operator.stride)
			round := operator.prepare(k)
			for number, total, began := 1, 0, time.Now(); total < *kills && !t.Failed(); number++ {
				name := fmt.Sprint("round-", number)
				round(name)
				k.expectNothingLeft(name)
				var byPhase map[string]int
				total, byPhase = k.tally()
				t.Logf("%s ended after %s: %d kills, %v", name, time.Since(began).Round(time.Second), total, byPhase)
			}
		})
	}
}

// expectNothingLeft finds orphans and stuck finalizers of any kind, since a child's name holds its owner's.
func (k *killer) expectNothingLeft(name string) {
	k.Eventually("all of "+name+" to go", harness.Patience, func() error {
		var volumes corev1.PersistentVolumeList
		k.Must(k.Client.List(k.Context(), &volumes))
		all := slices.Sorted(maps.Keys(k.ResourceVersions()))
		for _, volume := range volumes.Items {
			if claim := volume.Spec.ClaimRef; claim != nil && claim.Namespace == k.Namespace {
				all = append(all, "PersistentVolume/"+claim.Name)
			}
		}
		if left := slices.DeleteFunc(all, func(object string) bool { return !strings.Contains(object, name) }); len(left) > 0 {
			time.Sleep(time.Second) // Each look is many requests.
			return fmt.Errorf("these are left: %v", left)
		}
		return nil
	})
}

// declare applies a resource. Its spec is a YAML mapping without the braces.
func (k *killer) declare(kind client.Object, name, spec string, args ...any) {
	k.Helper()
	k.Apply(k.Manifest(kind, name, fmt.Sprintf(spec, args...)))
}

func (k *killer) expect(what string, got, want any) {
	k.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		k.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// witness remembers every value that facts have had, however briefly.
type witness struct {
	mu     sync.Mutex
	values map[string]sets.Set[string]
}

// watch notes the facts of each version of the namespace's objects of one kind.
func watch[O client.Object](k *killer, list client.ObjectList, facts func(O) map[string]string) *witness {
	watcher, err := client.NewWithWatch(k.Config, client.Options{Scheme: k.Client.Scheme()})
	k.Must(err)
	changes, err := watcher.Watch(k.Context(), list, client.InNamespace(k.Namespace))
	k.Must(err)
	w := &witness{values: map[string]sets.Set[string]{}}
	var watching sync.WaitGroup
	watching.Go(func() {
		for change := range changes.ResultChan() {
			if object, ok := change.Object.(O); ok {
				w.note(facts(object))
			}
		}
		if k.Context().Err() == nil {
			k.Errorf("the watch of %T ended early", list)
		}
	})
	k.Cleanup(watching.Wait)
	return w
}

func (w *witness) note(facts map[string]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for fact, value := range facts {
		if value != "" {
			w.values[fact] = sets.New(value).Union(w.values[fact])
		}
	}
}

// count returns how many values a fact has had.
func (w *witness) count(fact string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.values[fact].Len()
}

// watchSecrets has a fact for each key, as in name/password.
func watchSecrets(k *killer) *witness {
	return watch(k, &corev1.SecretList{}, func(secret *corev1.Secret) map[string]string {
		facts := map[string]string{}
		for key, value := range secret.Data {
			facts[secret.Name+"/"+key] = string(value)
		}
		return facts
	})
}

// watchPods counts the pods that have borne each name.
func watchPods(k *killer) *witness {
	return watch(k, &corev1.PodList{}, func(pod *corev1.Pod) map[string]string { return map[string]string{pod.Name: string(pod.UID)} })
}

func (k *killer) expectCounts(w *witness, wanted map[string]int) {
	k.Helper()
	for fact, count := range wanted {
		k.expect("versions of "+fact, w.count(fact), count)
	}
}
