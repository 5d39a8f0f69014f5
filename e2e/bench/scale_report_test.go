package bench

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// sheet is a report whose cells are filled in any order. A row without a Target is for information.
type sheet struct {
	*testing.T
	name string
	rows []row
	// comparisons are lines under the table.
	comparisons string
}

// add adds a run to the row of that name, and writes the report so far.
func (s *sheet) add(series string, r row, value float64) {
	index := slices.IndexFunc(s.rows, func(other row) bool { return other.Name == r.Name })
	if index < 0 {
		r.Runs = map[string][]float64{}
		index, s.rows = len(s.rows), append(s.rows, r)
	}
	s.rows[index].Runs[series] = append(s.rows[index].Runs[series], value)
	s.Logf("%s %s, %s: %.2f %s", time.Now().Format(time.TimeOnly), r.Name, series, value, r.Unit)
	s.write()
}

// compare gives a verdict on the ratio of two of Windlass's own rows.
func (s *sheet) compare(name, baseline string, target float64) {
	median := func(name string) float64 {
		return s.rows[slices.IndexFunc(s.rows, func(r row) bool { return r.Name == name })].median(windlass.name)
	}
	ratio := median(name) / median(baseline)
	s.comparisons += fmt.Sprintf("\n%q is %.2f times %q: ≤ %.2f %s\n", name, ratio, baseline, target, verdicts[ratio <= target])
	s.write()
}

func (s *sheet) write() {
	writeReport(s.T, s.name, s.rows, map[string]string{".md": s.table() + s.comparisons})
}

// addWrites takes a write at rest by Windlass for a wrong result.
func (s *sheet) addWrites(series, name string, writes float64) {
	if s.add(series, row{Name: name}, writes); series == windlass.name && writes > 0 {
		s.Errorf("%s: %.0f", name, writes)
	}
}

func (s *sheet) table() string {
	var text strings.Builder
	text.WriteString("| | Windlass | CloudNativePG | Ratio | Target |\n|---|---|---|---|---|\n")
	for _, r := range s.rows {
		cell := func(series string) string {
			if runs := r.Runs[series]; len(runs) == 1 && r.Unit == "" {
				return fmt.Sprint(runs[0])
			} else if len(runs) == 1 {
				return r.format(runs[0]) + " " + r.Unit
			}
			return r.cell(series)
		}
		var ratio, target string
		if r.median(peer.name) > 0 {
			if ratio = fmt.Sprintf("%.2f", r.ratio()); r.Target > 0 {
				target = fmt.Sprintf("≤ %.2f %s", r.Target, verdicts[r.ratio() <= r.Target])
			}
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s |\n", r.Name, cell(windlass.name), cell(peer.name), ratio, target)
	}
	return text.String()
}

// usage is what an operator's own metrics say. Both products have those of controller-runtime.
type usage struct{ residentMiB, cpuSeconds, writes float64 }

var writeCounter = regexp.MustCompile(`\nrest_client_requests_total\{[^}]*method="(?:POST|PUT|PATCH|DELETE)"\} \S+`)

func usageIn(tb testing.TB, metrics string) usage {
	u := usage{
		residentMiB: number(tb, `\nprocess_resident_memory_bytes (\S+)`, metrics) / (1 << 20),
		cpuSeconds:  number(tb, `\nprocess_cpu_seconds_total (\S+)`, metrics),
	}
	for _, line := range writeCounter.FindAllString(metrics, -1) {
		u.writes += number(tb, `\} (\S+)`, line)
	}
	return u
}

func (u usage) since(earlier usage) usage {
	return usage{u.residentMiB, u.cpuSeconds - earlier.cpuSeconds, u.writes - earlier.writes}
}
