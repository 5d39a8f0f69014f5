package wal

import "sync"

var buffers = sync.Pool{New: func() any { return new([SegmentSize]byte) }}

// BorrowBuffer returns room for one segment, and the function that gives it back.
func BorrowBuffer() (buffer []byte, giveBack func()) {
	segment, _ := buffers.Get().(*[SegmentSize]byte)
	return segment[:], func() { buffers.Put(segment) }
}
