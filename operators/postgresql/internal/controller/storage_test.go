package controller

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"windlass.dev/operators/postgresql/internal/contract"
)

func TestVolumesGrowWithWhatIsUsed(t *testing.T) {
	for name, test := range map[string]struct {
		claim, limit string
		total, free  int64
		want         string
	}{
		"no limit, no growth":       {"10Gi", "", 10, 1, "10Gi"},
		"room enough":               {"10Gi", "100Gi", 10, 3, "10Gi"},
		"nearly full":               {"10Gi", "100Gi", 10, 1, "14Gi"},
		"a resize is under way":     {"14Gi", "100Gi", 10, 1, "14Gi"},
		"at the limit":              {"10Gi", "12Gi", 10, 1, "12Gi"},
		"a folder on a large disk":  {"10Gi", "100Gi", 500, 50, "10Gi"},
		"another has grown already": {"20Gi", "100Gi", 0, 0, "20Gi"},
	} {
		s := primaryAndStandby()
		if s.Spec.Storage.Size = new(resource.MustParse("10Gi")); test.limit != "" {
			s.Spec.Storage.MaxSize = new(resource.MustParse(test.limit))
		}
		s.instances[1].claim = &corev1.PersistentVolumeClaim{}
		s.instances[1].claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(test.claim)}
		s.instances[1].Agent.Disk = contract.Disk{Total: test.total * gibibyte, Free: test.free * gibibyte}
		if got := volumeSize(s); got.String() != test.want {
			t.Errorf("%s: got %s, want %s", name, &got, test.want)
		}
	}
}
