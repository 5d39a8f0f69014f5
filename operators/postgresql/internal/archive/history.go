package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"windlass.dev/operators/postgresql/internal/protocol"
	"windlass.dev/operators/postgresql/internal/wal"
)

const (
	walFolder       = "wal/"
	timelinesFolder = "timelines/"
)

var historyFolder = regexp.MustCompile(`^\d{15,20}/$`)

// History is the folder of one server's data, named by its system identifier. A restored server has a new one.
type History struct {
	Folder
	ID string
}

// History returns the history of the given system identifier, which need not exist yet.
func (f Folder) History(id string) History {
	f.prefix = id + "/"
	return History{Folder: f, ID: id}
}

// Histories returns those that the folder holds, oldest first.
func (f Folder) Histories(ctx context.Context) (histories []History, err error) {
	names, err := f.list(ctx, "")
	for _, name := range names {
		if historyFolder.MatchString(name) {
			histories = append(histories, f.History(strings.TrimSuffix(name, "/")))
		}
	}
	return histories, err
}

// Patient is Folder.Patient.
func (h History) Patient() History { return History{Folder: h.Folder.Patient(), ID: h.ID} }

func headName(timeline uint32) string {
	return fmt.Sprintf("%s%08X.json.zst", timelinesFolder, timeline)
}

// Head returns the head of the newest timeline. Any object of that timeline shows that it must have one.
func (h History) Head(ctx context.Context) (Head, error) {
	names, err := h.list(ctx, timelinesFolder)
	if err != nil {
		return Head{}, err
	}
	var newest uint32
	for _, name := range names {
		number, _, _ := strings.Cut(name, ".")
		timeline, err := strconv.ParseUint(number, 16, 32)
		switch encrypted := strings.HasSuffix(name, encryptedSuffix); {
		case err != nil:
			continue
		case encrypted && h.recipient == nil:
			return Head{}, fmt.Errorf("%s/%s is encrypted; set encryptionSecret", h.url, h.ID)
		case !encrypted && h.recipient != nil:
			return Head{}, fmt.Errorf("%s/%s is not encrypted; remove encryptionSecret, or use another destination", h.url, h.ID)
		}
		newest = max(newest, uint32(timeline))
	}
	if newest == 0 {
		return Head{}, h.fault(headName(1), ErrMissing)
	}
	head, err := readJSON[Head](ctx, h.Folder, headName(newest))
	if err == nil && (head.Timeline != newest || len(head.Spans) == 0) {
		err = h.damaged(headName(newest), errors.New("it is not this timeline's head"))
	}
	return head, err
}

// Survey finds the spans of a lineage from the segments that are there, for when no head says.
func (h History) Survey(ctx context.Context, lineage wal.Lineage, backups []Backup) ([]Span, error) {
	names, err := h.list(ctx, walFolder)
	head := Head{Lineage: lineage}
	for _, name := range names {
		if segment, ok := parseSegmentObject(name); ok && lineage.OfSegment(segment.LSN) == segment.Timeline {
			var until time.Time
			for _, backup := range backups {
				if wal.SegmentEnd(backup.End) == segment.LSN+wal.SegmentSize {
					until = backup.EndedAt
				}
			}
			head = head.Extend(segment.LSN, segment.LSN+wal.SegmentSize, until)
		}
	}
	return head.Spans, err
}

func parseSegmentObject(name string) (protocol.Position, bool) {
	name, _, _ = strings.Cut(name, ".")
	return wal.ParseSegmentName(name)
}

// WriteHead records how far the archive goes. All that it names must be there already.
func (h History) WriteHead(ctx context.Context, head Head) error {
	head.Format = Format
	return writeJSON(ctx, h.Folder, headName(head.Timeline), head)
}

// WriteTimeline stores PostgreSQL's history file, after the timeline's first head. It serves a restore by hand,
// and is the witness if that head goes missing.
func (h History) WriteTimeline(ctx context.Context, head Head) error {
	if head.Timeline == 1 {
		return nil
	}
	return h.writeCompressed(ctx, timelinesFolder+wal.HistoryName(head.Timeline)+".zst", head.File())
}

// CheckHead shows that the store answers and still has the head.
func (h History) CheckHead(ctx context.Context, timeline uint32) error {
	_, err := h.read(ctx, headName(timeline))
	return err
}

func segmentName(timeline uint32, start protocol.LSN) string {
	return walFolder + wal.SegmentName(timeline, start) + ".zst"
}

// WriteSegment stores a WAL segment, and never replaces a sound one.
func (h History) WriteSegment(ctx context.Context, timeline uint32, start protocol.LSN, content []byte) error {
	name := segmentName(timeline, start)
	switch stored, err := h.readCompressed(ctx, name, nil); {
	case errors.Is(err, ErrMissing) || errors.Is(err, ErrDamaged):
		return h.writeCompressed(ctx, name, content)
	case err == nil && !bytes.Equal(stored, content):
		return h.fault(name, errors.New("holds other WAL: a copy of this server's volume archives there too; use another destination"))
	default:
		return err
	}
}

// ReadSegment fetches a WAL segment into buffer, and checks that it is the one that its name says.
func (h History) ReadSegment(ctx context.Context, timeline uint32, start protocol.LSN, buffer []byte) ([]byte, error) {
	name := segmentName(timeline, start)
	content, err := h.readCompressed(ctx, name, buffer[:0])
	if err == nil && (len(content) != wal.SegmentSize || protocol.LSN(binary.NativeEndian.Uint64(content[8:])) != start ||
		strconv.FormatUint(binary.NativeEndian.Uint64(content[24:]), 10) != h.ID) {
		return nil, h.damaged(name, errors.New("it is not that WAL segment"))
	}
	return content, err
}

// SegmentFault names a segment and what is wrong with it.
func (h History) SegmentFault(timeline uint32, start protocol.LSN, fault error) error {
	return h.fault(segmentName(timeline, start), fault)
}
