package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// formatOne is what volumes hold. It must open in every later release.
const formatOne = `{"format":1,"id":"abc","hasData":true,"parameters":{"work_mem":"7MB"},"record":{"revision":9,"epoch":3,` +
	`"systemID":"7","primary":{"instance":2,"volume":"abc"},"members":[{"instance":1,"volume":"x"},{"instance":2,"volume":"abc"}],` +
	`"quorum":1,"forks":[{"timeline":1},{"timeline":2,"from":{"timeline":1,"lsn":4096}}],"wanted":[1,2]}}`

func open(t *testing.T, state string) (*volume, error) {
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "agent.json"), []byte(state), 0o600); err != nil {
		t.Fatal(err)
	}
	return openVolume(t.Context(), directory, nil)
}

func TestAStoredVolumeOpensWhole(t *testing.T) {
	v, err := open(t, formatOne)
	if err != nil {
		t.Fatal(err)
	}
	r := v.Record
	if v.ID != "abc" || !v.HasData || v.Parameters["work_mem"] != "7MB" || r.Revision != 9 || r.Epoch != 3 || r.SystemID != "7" ||
		r.Primary != (protocol.Member{Instance: 2, Volume: "abc"}) || r.VotesNeeded() != 1 || r.Timeline() != 2 || r.Forks[1].From.LSN != 4096 {
		t.Errorf("it opened as %+v", v.volumeState)
	}
}

func TestAVolumeOfANewerFormatIsRefused(t *testing.T) {
	if _, err := open(t, `{"format":2}`); err == nil || !strings.Contains(err.Error(), "upgrade the operator") {
		t.Errorf("got %v", err)
	}
}
