package archive

import (
	"slices"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

// Head says what WAL the archive holds on the way to one timeline. It is what shows that a last segment is missing.
// Only that timeline's primary writes it, so a deposed one cannot undo its successor's.
type Head struct {
	Format int    `json:"format"`
	Server string `json:"server"`
	User   string `json:"user"`
	Major  int32  `json:"major"`
	wal.Lineage
	// Spans are in order. There are several after a break in archiving, or around a backup that outlives the retention.
	Spans []Span `json:"spans"`
}

// Span is an unbroken run of whole segments.
type Span struct {
	Start protocol.LSN `json:"start"`
	End   protocol.LSN `json:"end"`
	// Until is a moment up to which it holds every commit.
	Until time.Time `json:"until"`
}

// Last returns the newest span.
func (h Head) Last() Span {
	if len(h.Spans) == 0 {
		return Span{}
	}
	return h.Spans[len(h.Spans)-1]
}

// Inherit returns the spans that are also on the way to another timeline.
func (h Head) Inherit(lineage wal.Lineage) (spans []Span) {
	shared := wal.SegmentStart(h.Shared(lineage))
	for _, span := range h.Spans {
		if span.End = min(span.End, shared); span.End > span.Start {
			spans = append(spans, span)
		}
	}
	return spans
}

// Extend returns the head with more segments, which start a new span unless they follow the last.
func (h Head) Extend(start, end protocol.LSN, until time.Time) Head {
	h.Spans = slices.Clone(h.Spans)
	if len(h.Spans) == 0 || h.Last().End != start {
		h.Spans = append(h.Spans, Span{Start: start})
	}
	last := &h.Spans[len(h.Spans)-1]
	if last.End = end; until.After(last.Until) {
		last.Until = until
	}
	return h
}

// Window is a span, with the backups that it can restore in order.
type Window struct {
	Span
	Backups []Backup
}

// From is the first moment that it can be restored to.
func (w Window) From() time.Time { return w.Backups[0].EndedAt }

// Windows returns the spans that have a backup. One that was taken on a timeline since given up belongs to none.
func (h Head) Windows(backups []Backup) (windows []Window) {
	for _, span := range h.Spans {
		window := Window{Span: span}
		for _, backup := range backups {
			if backup.Start >= span.Start && backup.End <= span.End && h.At(backup.End-1) == backup.Timeline {
				window.Backups = append(window.Backups, backup)
			}
		}
		if len(window.Backups) > 0 {
			windows = append(windows, window)
		}
	}
	return windows
}
