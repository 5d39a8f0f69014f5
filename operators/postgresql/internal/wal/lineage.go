package wal

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// Lineage is a timeline and its ancestors.
type Lineage struct {
	Timeline uint32 `json:"timeline"`
	// Ancestors say where each ancestor was left, oldest first.
	Ancestors []protocol.Position `json:"ancestors,omitempty"`
}

// Lineage reads a timeline's history file.
func (d Directory) Lineage(timeline uint32) (Lineage, error) {
	lineage := Lineage{Timeline: timeline}
	if timeline == 1 {
		return lineage, nil
	}
	history, err := os.ReadFile(d.historyPath(timeline))
	for line := range bytes.Lines(history) {
		var left protocol.Position
		var lsn string
		if _, notEntry := fmt.Sscanf(string(line), "%d %s", &left.Timeline, &lsn); notEntry == nil && err == nil {
			left.LSN, err = protocol.ParseLSN(lsn)
			lineage.Ancestors = append(lineage.Ancestors, left)
		}
	}
	return lineage, err
}

// File returns the content of the history file.
func (l Lineage) File() (content []byte) {
	for _, left := range l.Ancestors {
		content = fmt.Appendf(content, "%d\t%s\tfailover\n", left.Timeline, left.LSN)
	}
	return content
}

// At returns the timeline that wrote a byte.
func (l Lineage) At(lsn protocol.LSN) uint32 {
	for _, left := range l.Ancestors {
		if lsn < left.LSN {
			return left.Timeline
		}
	}
	return l.Timeline
}

// OfSegment returns the timeline whose file holds a segment. A timeline's first file starts with its parent's WAL.
func (l Lineage) OfSegment(start protocol.LSN) uint32 { return l.At(start + SegmentSize - 1) }

// Shared returns how far two lineages have the same WAL.
func (l Lineage) Shared(other Lineage) protocol.LSN {
	shared := protocol.LSN(math.MaxUint64)
	for _, left := range slices.Concat(l.Ancestors, other.Ancestors) {
		if l.At(left.LSN) != other.At(left.LSN) {
			shared = min(shared, left.LSN)
		}
	}
	return shared
}

// SegmentStart rounds down to the start of a segment.
func SegmentStart(lsn protocol.LSN) protocol.LSN { return lsn - lsn%SegmentSize }

// SegmentEnd rounds up to the end of a segment.
func SegmentEnd(lsn protocol.LSN) protocol.LSN { return SegmentStart(lsn + SegmentSize - 1) }

// SegmentName names the file that holds a position.
func SegmentName(timeline uint32, lsn protocol.LSN) string {
	segment := uint64(lsn / SegmentSize)
	return fmt.Sprintf("%08X%08X%08X", timeline, segment/segmentsPerLog, segment%segmentsPerLog)
}

// ParseSegmentName undoes SegmentName.
func ParseSegmentName(name string) (start protocol.Position, ok bool) {
	var log, segment protocol.LSN
	_, err := fmt.Sscanf(name, "%08X%08X%08X", &start.Timeline, &log, &segment)
	start.LSN = log<<32 + segment*SegmentSize
	return start, err == nil && len(name) == 24
}

// HistoryName names a timeline's history file.
func HistoryName(timeline uint32) string { return fmt.Sprintf("%08X.history", timeline) }
