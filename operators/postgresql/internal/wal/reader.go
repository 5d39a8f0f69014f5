package wal

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"windlass.dev/operators/postgresql/internal/protocol"
)

// The layout is that of PostgreSQL's xlog_internal.h and xlogrecord.h, the same in versions 17 and 18.
const (
	shortPageHeader = 24
	SegmentHeader   = 40
	recordHeader    = 24
	alignment       = 8

	pageContinuesRecord = 0x0001
	pageOverwritesTail  = 0x0008 // A crash cut a record short, and the primary went on from this page.

	resourceManagerXLOG = 0
	infoSwitch          = 0x40
)

var (
	errEnd         = errors.New("end of valid WAL")
	errOverwritten = errors.New("the record was abandoned")
	castagnoli     = crc32.MakeTable(crc32.Castagnoli)
)

// endOfTimeline returns the end of the last valid record in one timeline's files, or 0 if there is none.
func (d Directory) endOfTimeline(timeline uint32, segments []protocol.LSN) (protocol.LSN, error) {
	r := &reader{directory: d, timeline: timeline, buffer: bufio.NewReaderSize(nil, 32*pageSize)}
	defer r.close()
	// Files past the end are old ones, renamed for reuse. Their pages carry their old addresses.
	for _, last := range slices.Backward(segments) {
		if err := r.loadPage(last); err == nil {
			return r.scanTail(last)
		} else if !errors.Is(err, errEnd) {
			return 0, err
		}
	}
	return 0, nil
}

// scanTail starts a segment before the last, to check the record that reaches into it, and earlier for a huge one.
func (r *reader) scanTail(last protocol.LSN) (protocol.LSN, error) {
	for first := last - SegmentSize; ; first -= SegmentSize {
		if err := r.loadPage(first); errors.Is(err, errEnd) {
			return r.scan(first + SegmentSize)
		} else if err != nil {
			return 0, err
		}
		if end, err := r.scan(first); end > 0 || err != nil {
			return end, err
		}
	}
}

// reader reads the pages of one timeline.
type reader struct {
	directory Directory
	timeline  uint32
	file      *os.File
	buffer    *bufio.Reader

	page [pageSize]byte
	// at is the next byte to read, on the loaded page or at its end.
	at protocol.LSN
}

// scan reads records from the first that starts in a segment, and returns the end of the last valid one.
func (r *reader) scan(segment protocol.LSN) (end protocol.LSN, err error) {
	err = r.skipContinuation(segment)
	var previous protocol.LSN
	for err == nil {
		var start protocol.LSN
		if start, err = r.record(previous); err == nil {
			previous, end = start, r.at
		} else if errors.Is(err, errOverwritten) {
			err = nil
		}
	}
	if errors.Is(err, errEnd) {
		err = nil
	}
	return end, err
}

func (r *reader) skipContinuation(page protocol.LSN) error {
	for ; ; page += pageSize {
		if err := r.loadPage(page); err != nil || r.flags()&pageContinuesRecord == 0 {
			return err
		}
		if r.at = aligned(r.at + protocol.LSN(r.remaining())); r.at <= page+pageSize {
			return nil
		}
	}
}

// record checks the next record, moves past it and returns its start.
func (r *reader) record(previous protocol.LSN) (start protocol.LSN, err error) {
	if r.at%pageSize == 0 {
		if err := r.loadPage(r.at); err != nil {
			return 0, err
		}
		if r.flags()&pageContinuesRecord != 0 {
			return 0, errEnd
		}
	}
	start = r.at
	length := int(binary.NativeEndian.Uint32(r.page[r.at%pageSize:]))
	if length < recordHeader {
		return 0, errEnd
	}
	var header [recordHeader]byte
	var checksum uint32
	for done := 0; done < length; {
		chunk, err := r.chunk(length - done)
		if err != nil {
			return 0, err
		}
		inHeader := copy(header[min(done, recordHeader):], chunk)
		checksum = crc32.Update(checksum, castagnoli, chunk[inHeader:])
		done += len(chunk)
	}
	linked := previous == 0 || protocol.LSN(binary.NativeEndian.Uint64(header[8:])) == previous
	if !linked || crc32.Update(checksum, castagnoli, header[:20]) != binary.NativeEndian.Uint32(header[20:]) {
		return 0, errEnd
	}
	r.at = aligned(r.at)
	if header[17] == resourceManagerXLOG && header[16]&0xF0 == infoSwitch {
		r.at = (r.at + SegmentSize - 1) / SegmentSize * SegmentSize
	}
	return start, nil
}

// chunk returns as much of a record's missing bytes as one page holds.
func (r *reader) chunk(missing int) ([]byte, error) {
	if r.at%pageSize == 0 {
		switch err := r.loadPage(r.at); {
		case err != nil:
			return nil, err
		case r.flags()&pageOverwritesTail != 0:
			return nil, errOverwritten
		case r.flags()&pageContinuesRecord == 0 || int(r.remaining()) != missing:
			return nil, errEnd
		}
	}
	chunk := r.page[r.at%pageSize:]
	chunk = chunk[:min(missing, len(chunk))]
	r.at += protocol.LSN(len(chunk))
	return chunk, nil
}

// loadPage reads the first page of a segment or the page after the loaded one, and moves past its header.
func (r *reader) loadPage(page protocol.LSN) error {
	r.at = page + shortPageHeader
	if page%SegmentSize == 0 {
		r.at = page + SegmentHeader
		if err := r.open(page); err != nil {
			return err
		}
	}
	_, err := io.ReadFull(r.buffer, r.page[:])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		err == nil && protocol.LSN(binary.NativeEndian.Uint64(r.page[8:])) != page {
		return errEnd
	}
	if err == nil && page%SegmentSize == 0 {
		// A vote must survive a power cut, and a killed server may have left its last WAL unsynced.
		return r.file.Sync()
	}
	return err
}

func (r *reader) open(segment protocol.LSN) (err error) {
	r.close()
	if r.file, err = os.Open(r.directory.SegmentPath(r.timeline, segment)); errors.Is(err, fs.ErrNotExist) {
		return errEnd
	}
	r.buffer.Reset(r.file)
	return err
}

func (r *reader) close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

func (r *reader) flags() uint16 { return binary.NativeEndian.Uint16(r.page[2:]) }

func (r *reader) remaining() uint32 { return binary.NativeEndian.Uint32(r.page[16:]) }

func aligned(lsn protocol.LSN) protocol.LSN { return (lsn + alignment - 1) / alignment * alignment }
