package bench

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"windlass.dev/e2e/harness"
)

// row is one measurement. Target is the wanted ratio of Windlass's median to the peer's.
type row struct {
	Name, Unit     string
	Target         float64
	HigherIsBetter bool
	Runs           map[string][]float64
}

func (r row) median(series string) float64 {
	runs := slices.Sorted(slices.Values(r.Runs[series]))
	if len(runs) == 0 {
		return 0
	}
	return (runs[(len(runs)-1)/2] + runs[len(runs)/2]) / 2
}

func (r row) format(value float64) string {
	switch {
	case r.Unit == "s" && value == limit.Seconds():
		return fmt.Sprintf("over %.0f", value)
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	case value >= 10:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func (r row) cell(series string) string {
	runs := r.Runs[series]
	if len(runs) == 0 {
		return "not run"
	}
	return fmt.Sprintf("%s %s (%s to %s)", r.format(r.median(series)), r.Unit, r.format(slices.Min(runs)), r.format(slices.Max(runs)))
}

func (r row) ratio() float64 { return r.median(windlass.name) / r.median(peer.name) }

// writeReport keeps the runs, and more files by their extension, in artifacts/bench.
func writeReport(t *testing.T, name string, rows []row, files map[string]string) {
	directory := harness.RepositoryPath(t, "artifacts", "bench")
	runs, err := json.MarshalIndent(rows, "", " ")
	err = errors.Join(err, os.MkdirAll(directory, 0o755))
	files[".json"] = string(runs)
	for extension, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(directory, name+extension), []byte(content), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
}

var verdicts = map[bool]string{true: "met", false: "**missed**"}

func table(rows []row) string {
	var text strings.Builder
	text.WriteString("| Median (range) | Windlass | CloudNativePG | Ratio | Target |\n|---|---|---|---|---|\n")
	for _, r := range rows {
		bound, met, ratio := "≤", r.ratio() <= r.Target, fmt.Sprintf("%.3f", r.ratio())
		if r.HigherIsBetter {
			bound, met = "≥", r.ratio() >= r.Target
		}
		verdict := verdicts[met]
		if len(r.Runs[peer.name]) == 0 {
			ratio, verdict = "", ""
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s | %s %.3f %s |\n", r.Name, r.cell(windlass.name), r.cell(peer.name), ratio, bound, r.Target, verdict)
	}
	return text.String()
}

// chart draws each time as a pair of bars, scaled to the longer of the pair.
func chart(rows []row) string {
	const labelWidth, barWidth, rowHeight, top = 290, 380, 38, 44
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Unit != "s" })
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="750" height="%d" font-family="sans-serif" font-size="13">`+
		"\n"+`<rect width="100%%" height="100%%" fill="white"/>`+"\n", top+len(rows)*rowHeight)
	for index, series := range []struct {
		product
		label, colour string
	}{{windlass, "Windlass", "#1f6feb"}, {peer, "CloudNativePG, tuned", "#9aa4ae"}} {
		fmt.Fprintf(&svg, `<rect x="%d" y="12" width="13" height="13" fill="%s"/><text x="%d" y="23">%s</text>`+"\n",
			labelWidth+index*110, series.colour, labelWidth+index*110+18, series.label)
		for line, r := range rows {
			y, width := top+line*rowHeight+index*15, barWidth*r.median(series.name)/max(r.median(windlass.name), r.median(peer.name))
			if index == 0 {
				fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labelWidth-10, y+18, r.Name)
			}
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="13" fill="%s"/><text x="%.1f" y="%d">%s s</text>`+"\n",
				labelWidth, y, width, series.colour, labelWidth+width+6, y+11, r.format(r.median(series.name)))
		}
	}
	return svg.String() + "</svg>\n"
}
