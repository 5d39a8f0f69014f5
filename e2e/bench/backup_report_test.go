package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	databaseRow         = "Database"
	fullBackupRow       = "Full backup"
	fullDurationRow     = "Full backup, as status reports it"
	fullSizeRow         = "Full backup, stored"
	restoreRow          = "Restore"
	restoreReadyRow     = "Restore, apply to Ready"
	incrementalRow      = "Incremental after 1% of the pages changed"
	incrementalShareRow = "Incremental, stored, of a full one"
	backlogVolumeRow    = "WAL backlog"
	backlogRow          = "Archiving the backlog"
	backlogSizeRow      = "Backlog, stored"
	memoryRow           = "Archiver's peak memory"
)

type backupReport struct{ rows []row }

// newBackupReport has the rows in their order. A time's Target is of the ratio to barman-cloud, and any other is a bound.
func newBackupReport() *backupReport {
	rows := []row{
		{Name: databaseRow, Unit: "MiB"},
		{Name: fullBackupRow, Unit: "s", Target: 0.5}, {Name: fullDurationRow, Unit: "s"}, {Name: fullSizeRow, Unit: "MiB"},
		{Name: restoreRow, Unit: "s", Target: 0.5}, {Name: restoreReadyRow, Unit: "s"},
		{Name: incrementalRow, Unit: "s"}, {Name: incrementalShareRow, Unit: "%", Target: 5},
		{Name: backlogVolumeRow, Unit: "MiB"}, {Name: backlogRow, Unit: "s", Target: 0.5}, {Name: backlogSizeRow, Unit: "MiB"},
		{Name: memoryRow, Unit: "MiB"},
	}
	for index := range rows {
		rows[index].Runs = map[string][]float64{}
	}
	return &backupReport{rows}
}

func (b *backupReport) runs(name string) map[string][]float64 {
	return b.rows[slices.IndexFunc(b.rows, func(r row) bool { return r.Name == name })].Runs
}

func (b *backupReport) add(name, series string, value float64) {
	b.runs(name)[series] = append(b.runs(name)[series], value)
}

func (b *backupReport) last(name, series string) float64 {
	runs := b.runs(name)[series]
	return runs[len(runs)-1]
}

// write names the files by the scale, so that a run at ten times the size replaces nothing.
func (b *backupReport) write(t *testing.T) {
	var text strings.Builder
	text.WriteString("| Median (range) | Windlass | pgBackRest | barman-cloud, gzip (WAL: zstd) | barman-cloud, snappy | Target |\n|---|---|---|---|---|---|\n")
	for _, r := range b.rows {
		cells := []string{r.Name, r.cell(windlass.name)}
		var targets []string
		for _, p := range []struct {
			name   string
			target float64
		}{{pgBackRest.name, 1}, {barmanSmall.name, r.Target}, {barmanFast.name, r.Target}} {
			if len(r.Runs[p.name]) == 0 {
				cells = append(cells, "")
				continue
			}
			cells = append(cells, r.cell(p.name))
			if ratio := r.median(windlass.name) / r.median(p.name); r.Target > 0 {
				targets = append(targets, fmt.Sprintf("%.2f of %s ≤ %g %s", ratio, p.name, p.target, verdicts[ratio <= p.target]))
			}
		}
		if r.Target > 0 && r.Unit != "s" {
			targets = append(targets, fmt.Sprintf("< %g %s", r.Target, verdicts[r.median(windlass.name) < r.Target]))
		}
		fmt.Fprintf(&text, "| %s | %s |\n", strings.Join(cells, " | "), strings.Join(targets, "; "))
	}
	writeReport(t, fmt.Sprint("backup-", *scale), b.rows, map[string]string{".md": text.String()})
}
