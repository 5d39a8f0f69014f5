package outcome_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/testenv"
)

var (
	cluster *testenv.Cluster

	errWait    = outcome.Wait("Starting", "pod %d starts", 1)
	errStall   = outcome.Stall("SecretMissing", "create it")
	errFailure = errors.New("timeout")
)

func TestMain(m *testing.M) { testenv.Main(m, &cluster, nil) }

func conditionsAfter(generation int64, err error) (conditions []metav1.Condition) {
	_, _ = outcome.SetReady(&conditions, generation, "all is well", err)
	return conditions
}

func TestSetReady(t *testing.T) {
	waiting := []string{"Ready=False Starting: pod 1 starts", "Reconciling=True Starting: pod 1 starts"}
	retrying := []string{"Ready=False Retrying: timeout", "Reconciling=True Retrying: timeout"}
	stalled := []string{"Ready=False SecretMissing: create it", "Stalled=True SecretMissing: create it"}
	for name, test := range map[string]struct {
		err            error
		want           []string
		retry, recheck bool
	}{
		"no error":                {want: []string{"Ready=True Ready: all is well"}},
		"wait":                    {err: errWait, want: waiting},
		"wrapped wait":            {err: fmt.Errorf("step: %w", errWait), want: waiting},
		"first of two waits":      {err: errors.Join(errWait, outcome.Wait("Later", "later")), want: waiting},
		"failure":                 {err: errFailure, want: retrying, retry: true},
		"stall":                   {err: errStall, want: stalled, recheck: true},
		"failure before wait":     {err: errors.Join(errWait, errFailure), want: retrying, retry: true},
		"stall before all":        {err: errors.Join(errWait, errors.Join(errFailure, errStall)), want: stalled, retry: true},
		"failure in wrapped join": {err: fmt.Errorf("step: %w", errors.Join(errWait, errFailure)), want: retrying, retry: true},
		"stall in wrapped join":   {err: fmt.Errorf("step: %w", errors.Join(errWait, errStall)), want: stalled, recheck: true},
	} {
		t.Run(name, func(t *testing.T) {
			conditions := conditionsAfter(6, outcome.Stall("Earlier", "from an earlier pass"))
			result, err := outcome.SetReady(&conditions, 7, "all is well", test.err)
			var got []string
			for _, c := range conditions {
				got = append(got, fmt.Sprintf("%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message))
				if c.ObservedGeneration != 7 {
					t.Errorf("%s is of generation %d", c.Type, c.ObservedGeneration)
				}
			}
			if !slices.Equal(got, test.want) || errors.Is(err, errFailure) != test.retry || (result.RequeueAfter > 0) != test.recheck {
				t.Errorf("got %q, %+v, %v; want %+v", got, result, err, test)
			}

			first := slices.Clone(conditions)
			_, _ = outcome.SetReady(&conditions, 7, "all is well", test.err)
			if !reflect.DeepEqual(conditions, first) {
				t.Errorf("a second pass changed %+v to %+v", first, conditions)
			}
		})
	}
}

func TestALongMessageFitsInAnEvent(t *testing.T) {
	message := conditionsAfter(1, errors.New(strings.Repeat("書", 2000)))[0].Message
	if len(message) > 1024 || !utf8.ValidString(message) || !strings.HasSuffix(message, "書...") {
		t.Errorf("got %d bytes: %q", len(message), message)
	}
}

func TestAnnounce(t *testing.T) {
	for name, test := range map[string]struct {
		before, after []metav1.Condition
		want          string
	}{
		"first pass":        {nil, conditionsAfter(1, errWait), "Normal Starting pod 1 starts"},
		"same reason":       {conditionsAfter(1, nil), conditionsAfter(2, nil), ""},
		"became ready":      {conditionsAfter(1, errWait), conditionsAfter(1, nil), "Normal Ready all is well"},
		"rolls out an edit": {conditionsAfter(1, nil), conditionsAfter(2, errWait), "Normal Starting pod 1 starts"},
		"lost readiness":    {conditionsAfter(1, nil), conditionsAfter(1, errWait), "Warning Starting pod 1 starts"},
		"stalled":           {nil, conditionsAfter(1, errStall), "Warning SecretMissing create it"},
	} {
		t.Run(name, func(t *testing.T) {
			recorder := events.NewFakeRecorder(1)
			outcome.Announce(recorder, &corev1.Service{}, test.before, test.after)
			close(recorder.Events)
			if got := <-recorder.Events; got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestWriteStatus(t *testing.T) {
	original := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace(t), Name: "subject"},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone},
	}
	testenv.Must(t, cluster.Create(t.Context(), original))
	write := func(what string, before *corev1.Service, conditions []metav1.Condition, want bool) *corev1.Service {
		t.Helper()
		after := before.DeepCopy()
		after.Status.Conditions = conditions
		written, err := outcome.WriteStatus(t.Context(), cluster, before, after)
		if moved := after.ResourceVersion != before.ResourceVersion; err != nil || written != want || moved != want {
			t.Errorf("%s: written %t, version moved %t, error %v; want %t", what, written, moved, err, want)
		}
		return after
	}
	current := write("changed", original, conditionsAfter(1, nil), true)
	write("unchanged", current, current.Status.Conditions, false)
	write("stale", original, conditionsAfter(1, errWait), false)
	testenv.Must(t, cluster.Delete(t.Context(), current))
	write("deleted", current, conditionsAfter(1, errWait), false)
}
