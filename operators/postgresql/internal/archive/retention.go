package archive

import (
	"context"
	"slices"
	"time"

	"windlass.dev/operators/postgresql/internal/contract"
	"windlass.dev/operators/postgresql/internal/wal"
)

// Expire returns the spans that retention keeps, and the backups that it does not, newest first.
func (h Head) Expire(backups []Backup, retention contract.Retention, now time.Time) (spans []Span, expired []Backup) {
	var usable []Backup
	for _, window := range h.Windows(backups) {
		usable = append(usable, window.Backups...)
	}
	// A restore to the oldest moment of a period starts from the newest backup before it.
	anchor := func(period time.Duration, name string) (found Backup) {
		for _, backup := range usable {
			if period > 0 && !backup.EndedAt.After(now.Add(-period)) && (name == "" || backup.Name == name) {
				found = backup
			}
		}
		return found
	}
	walAnchor := anchor(retention.WAL, "")
	needed := map[string]bool{walAnchor.ID: true}
	for _, window := range h.Windows(backups) {
		if retention.WAL > 0 && window.Backups[0].End > walAnchor.End {
			needed[window.Backups[0].ID] = true // A window that begins within the period begins with this one.
		}
	}
	var kept []Backup
	for _, backup := range slices.Backward(backups) {
		if needed[backup.ID] || backup.End >= anchor(retention.Backups[backup.Name], backup.Name).End {
			needed[backup.Parent], kept = true, append(kept, backup)
		} else {
			expired = append(expired, backup)
		}
	}
	slices.Reverse(kept)
	return h.spansFor(kept, walAnchor), expired
}

// spansFor keeps all WAL from the anchor on, and of what comes before only that which makes a backup consistent.
func (h Head) spansFor(kept []Backup, anchor Backup) (spans []Span) {
	add := func(span Span) {
		if last := len(spans) - 1; last >= 0 && spans[last].End >= span.Start {
			span.Start, spans = spans[last].Start, spans[:last]
		}
		spans = append(spans, span)
	}
	for _, window := range h.Windows(kept) {
		for _, backup := range window.Backups {
			if backup.End < anchor.End {
				add(Span{Start: wal.SegmentStart(backup.Start), End: wal.SegmentEnd(backup.End), Until: backup.EndedAt})
			}
		}
	}
	for _, span := range h.Spans {
		if span.Start = max(span.Start, wal.SegmentStart(anchor.Start)); span.End > span.Start {
			add(span)
		}
	}
	return spans
}

// RemoveWAL deletes the segments that come before the head's last span and are in none.
func (h History) RemoveWAL(ctx context.Context, head Head) error {
	names, err := h.list(ctx, walFolder)
	if err != nil {
		return err
	}
	return h.remove(ctx, walFolder, slices.DeleteFunc(names, func(name string) bool {
		segment, ok := parseSegmentObject(name)
		return !ok || segment.LSN >= head.Last().Start ||
			slices.ContainsFunc(head.Spans, func(span Span) bool { return span.Start <= segment.LSN && segment.LSN < span.End })
	})...)
}
