package journeys

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/e2e/faults"
	"windlass.dev/e2e/harness"
)

// writtenServer is a Postgresql of three instances under constant writes.
type writtenServer struct {
	*faults.Server
	writer faults.Writer
	// journey is the scope of the whole test, for what must outlast a step.
	journey *harness.Scope
}

func newWrittenServer(t *testing.T) *writtenServer {
	journey := harness.Connect(t, harness.DevelopmentCluster).NewScope(t)
	return &writtenServer{Server: &faults.Server{Scope: journey.In(journey.Namespace)}, journey: journey}
}

// step runs a subtest, after which the server must be whole, take writes and have every acknowledged row.
// A failure ends the journey.
func (w *writtenServer) step(t *testing.T, name string, do func()) {
	passed := t.Run(name, func(t *testing.T) {
		w.TB = t // The writer shares this scope.
		do()
		w.WaitWhole()
		t.Logf("none of %d commits is lost; the longest gap was %s",
			faults.ExpectNothingLost(w.writer), w.writer.Report().LongestGap.Round(10*time.Millisecond))
		w.writer.Reset()
	})
	if !passed {
		t.FailNow()
	}
}

func (w *writtenServer) start(moreSpec string) {
	w.Apply(fmt.Sprintf("apiVersion: database.windlass.dev/v1\nkind: Postgresql\nmetadata: {name: %s}\nspec: {instances: 3, %s}", faults.Name, moreSpec))
	w.WaitWhole()
	w.writer = faults.StartWriters(w.Scope, faults.Name, faults.ControlPlane)[0]
}

// patch merges JSON fields into the spec.
func (w *writtenServer) patch(fields string) {
	w.Helper()
	pg := &databasev1.Postgresql{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: faults.Name}}
	w.Must(w.Client.Patch(w.Context(), pg, client.RawPatch(types.MergePatchType, []byte(`{"spec": {`+fields+`}}`))))
}

func (w *writtenServer) checkReason(want string) error {
	var pg databasev1.Postgresql
	if err := w.TryGet(&pg, faults.Name); err != nil {
		return err
	}
	if ready := meta.FindStatusCondition(pg.Status.Conditions, "Ready"); ready == nil || ready.Reason != want {
		return fmt.Errorf("the condition Ready is %+v", ready)
	}
	return nil
}

func (w *writtenServer) waitReason(want string) {
	w.Helper()
	w.Eventually("the reason "+want, harness.Patience, func() error { return w.checkReason(want) })
}

// psql runs statements from the writer's pod, with no second try.
func (w *writtenServer) psql(statements string) (string, error) {
	return w.TryExec(w.writer.Pod, "sh", "-c", `PGCONNECT_TIMEOUT=5 psql "$URI" -XAtq -c "$0"`, statements)
}

// timeline goes up by one with each promotion.
func (w *writtenServer) timeline() int64 {
	w.Helper()
	timeline, err := strconv.ParseInt(w.SQL(w.writer.Pod, "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"), 16, 64)
	w.Must(err)
	return timeline
}
