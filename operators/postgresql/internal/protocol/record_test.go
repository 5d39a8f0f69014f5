package protocol_test

import (
	"slices"
	"testing"

	"windlass.dev/operators/postgresql/internal/protocol"
)

func TestARecordThatWentBackInTimeIsRebuiltFromTheVolumes(t *testing.T) {
	restored := protocol.Record{Revision: 4, Epoch: 2, SystemID: "s", Wanted: []int{1}}
	known := protocol.Record{Revision: 9, Epoch: 3, SystemID: "s", Wanted: []int{1, 3}, Members: []protocol.Member{{Instance: 2}, {Instance: 3}}}
	write, swapped := protocol.Resolve(restored, known, known, "token")
	if swapped || write == nil || write.Founded() || write.Blank != "token" || !slices.Equal(write.Await, []int{1, 2, 3}) {
		t.Errorf("got %+v, swapped %v", write, swapped)
	}
	if write, swapped := protocol.Resolve(known, restored, restored, "token"); swapped || write != nil {
		t.Errorf("a stale agent wrote %+v", write)
	}
}
