// Package wal finds where a pg_wal directory ends by reading its files. That works whether or not the server runs,
// and does not wait for replay, which no SQL function offers.
package wal

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// These are initdb's defaults, which Windlass never changes.
const (
	SegmentSize    = 16 << 20
	pageSize       = 8192
	segmentsPerLog = 1 << 32 / SegmentSize
)

// Directory is the path of a pg_wal directory.
type Directory string

// End returns the end of the last valid record, and makes the WAL up to there durable.
// Nothing may be writing WAL meanwhile.
func (d Directory) End() (protocol.Position, error) {
	segments, _, err := d.list()
	if err != nil {
		return protocol.Position{}, err
	}
	for _, timeline := range slices.Backward(slices.Sorted(maps.Keys(segments))) {
		fork, known, err := d.Fork(timeline)
		if err != nil {
			return protocol.Position{}, err
		}
		if !known {
			continue
		}
		end, err := d.endOfTimeline(timeline, segments[timeline])
		// A timeline's first file starts with a copy of its parent's WAL, which does not make it a part of this one.
		if err != nil || end > fork.LSN {
			return protocol.Position{Timeline: timeline, LSN: end}, err
		}
	}
	return protocol.Position{}, fmt.Errorf("%s holds no valid WAL record", d)
}

// Oldest returns the start of the oldest segment.
func (d Directory) Oldest() (protocol.LSN, error) {
	segments, _, err := d.list()
	all := slices.Concat(slices.Collect(maps.Values(segments))...)
	if len(all) == 0 {
		return 0, err
	}
	return slices.Min(all), err
}

// Fork returns where a timeline left its parent, if its history file says.
func (d Directory) Fork(timeline uint32) (from protocol.Position, known bool, err error) {
	if timeline == 1 {
		return from, true, nil
	}
	lineage, err := d.Lineage(timeline)
	if errors.Is(err, fs.ErrNotExist) {
		return from, false, nil
	}
	if len(lineage.Ancestors) == 0 {
		return from, false, err
	}
	return lineage.Ancestors[len(lineage.Ancestors)-1], true, err
}

// HistoriesAfter returns the paths of the history files of later timelines. A standby heads for the latest timeline
// that it has heard of, even one that was given up.
func (d Directory) HistoriesAfter(timeline uint32) (paths []string, err error) {
	_, histories, err := d.list()
	for _, other := range histories {
		if other > timeline {
			paths = append(paths, d.historyPath(other))
		}
	}
	return paths, err
}

// SkipTo makes the next promotion take the given timeline. PostgreSQL takes the first number that has no history
// file, and an earlier winner may have used that number without this server's knowledge.
func (d Directory) SkipTo(timeline uint32) error {
	_, histories, err := d.list()
	for skipped := uint32(2); skipped < timeline && err == nil; skipped++ {
		if !slices.Contains(histories, skipped) {
			err = os.WriteFile(d.historyPath(skipped), []byte("# This timeline was given up.\n"), 0o600)
		}
	}
	return err
}

// list returns the start of each timeline's segments in order, and the timelines that have a history file.
func (d Directory) list() (segments map[uint32][]protocol.LSN, histories []uint32, err error) {
	entries, err := os.ReadDir(string(d))
	segments = map[uint32][]protocol.LSN{}
	for _, entry := range entries {
		name := entry.Name()
		if number, ok := strings.CutSuffix(name, ".history"); ok {
			if parsed, err := strconv.ParseUint(number, 16, 32); err == nil {
				histories = append(histories, uint32(parsed))
			}
		} else if start, ok := ParseSegmentName(name); ok {
			segments[start.Timeline] = append(segments[start.Timeline], start.LSN)
		}
	}
	return segments, histories, err
}

func (d Directory) historyPath(timeline uint32) string {
	return filepath.Join(string(d), HistoryName(timeline))
}

// SegmentPath is the path of the file that holds a position.
func (d Directory) SegmentPath(timeline uint32, lsn protocol.LSN) string {
	return filepath.Join(string(d), SegmentName(timeline, lsn))
}
