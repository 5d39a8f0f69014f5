package children_test

import (
	"bytes"
	"errors"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"windlass.dev/operators/kit/children"
	"windlass.dev/operators/kit/labels"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/testenv"
)

var (
	cluster *testenv.Cluster
	kind    = labels.Kind{Name: "widget", Operator: "widget-operator"}
)

func TestMain(m *testing.M) { testenv.Main(m, &cluster, nil) }

// setUp returns a Writer and an owner. A ServiceAccount stands in for a custom resource.
func setUp(t *testing.T) (children.Writer, *corev1.ServiceAccount) {
	t.Helper()
	t.Parallel()
	owner := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace(t), Name: "owner"}}
	testenv.Must(t, cluster.Create(t.Context(), owner))
	return children.Writer{Client: cluster, Uncached: cluster, Kind: kind}, owner
}

// readOnly returns a Writer whose every write the API server refuses.
func readOnly(t *testing.T, namespace string) children.Writer {
	t.Helper()
	reader := cluster.ClientAs(t, namespace, rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get"}})
	return children.Writer{Client: reader, Uncached: reader, Kind: kind}
}

func applySettings(t *testing.T, w children.Writer, owner client.Object, data map[string]string) error {
	return children.Apply(t.Context(), w, owner, corev1ac.ConfigMap("settings", owner.GetNamespace()).WithData(data), corev1ac.ExtractConfigMap)
}

func settings(t *testing.T, owner client.Object) *corev1.ConfigMap {
	t.Helper()
	var live corev1.ConfigMap
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKey{Namespace: owner.GetNamespace(), Name: "settings"}, &live))
	return &live
}

func TestASecondApplyWritesNothing(t *testing.T) {
	writer, owner := setUp(t)
	selector, reader := kind.Selector(owner.Name), readOnly(t, owner.Namespace)
	for name, apply := range map[string]func(children.Writer) error{
		"ConfigMap": func(w children.Writer) error { return applySettings(t, w, owner, map[string]string{"a": "1"}) },
		"Service": func(w children.Writer) error {
			return children.Apply(t.Context(), w, owner, corev1ac.Service("web", owner.Namespace).WithSpec(corev1ac.ServiceSpec().
				WithSelector(selector).WithPorts(corev1ac.ServicePort().WithPort(80).WithTargetPort(intstr.FromString("http")))),
				corev1ac.ExtractService)
		},
		"StatefulSet": func(w children.Writer) error {
			container := corev1ac.Container().WithName("main").WithImage("image").WithSecurityContext(children.RestrictedContainer()).
				WithResources(corev1ac.ResourceRequirements().WithRequests(corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("0.1")}))
			pod := corev1ac.PodSpec().WithSecurityContext(children.RestrictedPod(999)).WithContainers(container).
				WithVolumes(corev1ac.Volume().WithName("tmp").WithEmptyDir(corev1ac.EmptyDirVolumeSource()))
			return children.Apply(t.Context(), w, owner, appsv1ac.StatefulSet("web", owner.Namespace).WithSpec(appsv1ac.StatefulSetSpec().
				WithSelector(metav1ac.LabelSelector().WithMatchLabels(selector)).
				WithTemplate(corev1ac.PodTemplateSpec().WithLabels(selector).WithSpec(pod))), appsv1ac.ExtractStatefulSet)
		},
	} {
		if err := apply(reader); !apierrors.IsForbidden(err) {
			t.Errorf("%s: the first apply must write, but got %v", name, err)
		}
		testenv.Must(t, apply(writer))
		if err := apply(reader); err != nil {
			t.Errorf("%s: the second apply wrote: %v", name, err)
		}
	}
}

func TestDriftIsRepaired(t *testing.T) {
	writer, owner := setUp(t)
	want := map[string]string{"a": "1", "b": "2"}
	testenv.Must(t, applySettings(t, writer, owner, map[string]string{"a": "0", "dropped": "0"}))
	for name, drift := range map[string]func(*corev1.ConfigMap){
		"none":           func(*corev1.ConfigMap) {},
		"value changed":  func(live *corev1.ConfigMap) { live.Data["a"] = "edited" },
		"value removed":  func(live *corev1.ConfigMap) { delete(live.Data, "b") },
		"labels removed": func(live *corev1.ConfigMap) { live.Labels = nil },
		"orphaned":       func(live *corev1.ConfigMap) { live.OwnerReferences = nil },
	} {
		live := settings(t, owner)
		drift(live)
		metav1.SetMetaDataAnnotation(&live.ObjectMeta, "note", name)
		testenv.Must(t, cluster.Update(t.Context(), live))
		testenv.Must(t, applySettings(t, writer, owner, want))

		live = settings(t, owner)
		if !maps.Equal(live.Data, want) || !maps.Equal(live.Labels, kind.For(owner.Name)) || !metav1.IsControlledBy(live, owner) {
			t.Errorf("%s: not repaired: %+v", name, live)
		}
		if live.Annotations["note"] != name {
			t.Errorf("%s: someone else's annotation was lost", name)
		}
	}
}

func TestASuccessorAdoptsItsNamesakesChild(t *testing.T) {
	writer, owner := setUp(t)
	testenv.Must(t, applySettings(t, writer, owner, nil))
	owner.UID = "successor"
	testenv.Must(t, applySettings(t, writer, owner, nil))
	if live := settings(t, owner); len(live.OwnerReferences) != 1 || !metav1.IsControlledBy(live, owner) {
		t.Errorf("owners: %+v", live.OwnerReferences)
	}
}

func TestAForeignObjectIsLeftAloneAndReported(t *testing.T) {
	other := metav1.OwnerReference{APIVersion: "v1", Kind: "ServiceAccount", Name: "other", UID: "other", Controller: new(true)}
	for name, foreign := range map[string]metav1.ObjectMeta{
		"no labels":          {},
		"another instance":   {Labels: kind.For("other")},
		"another operator":   {Labels: labels.Kind{Name: kind.Name, Operator: "Helm"}.For("owner")},
		"another controller": {Labels: kind.For("owner"), OwnerReferences: []metav1.OwnerReference{other}},
	} {
		t.Run(name, func(t *testing.T) {
			writer, owner := setUp(t)
			foreign.Namespace, foreign.Name = owner.Namespace, "settings"
			before := &corev1.ConfigMap{ObjectMeta: foreign}
			testenv.Must(t, cluster.Create(t.Context(), before))

			err := applySettings(t, writer, owner, map[string]string{"a": "1"})
			problem, ok := errors.AsType[*outcome.Problem](err)
			if !ok || !problem.Stalled || problem.Reason != "NameTaken" || !strings.Contains(problem.Message, "ConfigMap settings") {
				t.Errorf("got %#v, want a stall that names the object", err)
			}
			if settings(t, owner).ResourceVersion != before.ResourceVersion {
				t.Error("the object was written")
			}
		})
	}
}

func TestRemoveSparesASuccessor(t *testing.T) {
	writer, owner := setUp(t)
	testenv.Must(t, applySettings(t, writer, owner, nil))
	first := settings(t, owner)
	testenv.Must(t, writer.Remove(t.Context(), first))
	testenv.Must(t, writer.Remove(t.Context(), first))

	testenv.Must(t, applySettings(t, writer, owner, nil))
	testenv.Must(t, writer.Remove(t.Context(), first))
	if settings(t, owner).UID == first.UID {
		t.Error("the first object was not removed")
	}
}

func TestTheFinalizerHoldsAnOwnerUntilRelease(t *testing.T) {
	writer, owner := setUp(t)
	stale := owner.DeepCopy()
	if held, err := writer.Hold(t.Context(), owner); !held || err != nil {
		t.Fatalf("held %t, %v", held, err)
	}
	if held, err := writer.Hold(t.Context(), stale); held || err != nil {
		t.Errorf("a stale owner: held %t, %v", held, err)
	}
	testenv.Must(t, cluster.Delete(t.Context(), owner))
	testenv.Must(t, cluster.Get(t.Context(), client.ObjectKeyFromObject(owner), owner))
	testenv.Must(t, writer.Release(t.Context(), owner))
	if err := cluster.Get(t.Context(), client.ObjectKeyFromObject(owner), owner); !apierrors.IsNotFound(err) {
		t.Errorf("after the release: got %v, want the owner gone", err)
	}
}

func TestTheAuthorityIsCreatedOnce(t *testing.T) {
	writer, owner := setUp(t)
	reader := readOnly(t, owner.Namespace)
	if unstored, err := reader.Authority(t.Context(), owner, "ca"); err == nil || unstored.Cert != nil {
		t.Errorf("an authority that could not be stored was handed out (%v)", err)
	}
	first, err := writer.Authority(t.Context(), owner, "ca")
	testenv.Must(t, err)
	second, err := reader.Authority(t.Context(), owner, "ca")
	if err != nil || len(first.Key) == 0 || !bytes.Equal(first.Key, second.Key) {
		t.Errorf("the second call did not return the stored authority: %v", err)
	}
}
