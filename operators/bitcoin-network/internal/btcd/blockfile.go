package btcd

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/btcsuite/btcd/wire/v2"
)

var errDamaged = errors.New("damaged record")

// blockFiles lists a database's block files, oldest first.
func blockFiles(database string) []string {
	paths, _ := filepath.Glob(filepath.Join(database, "*.fdb")) // Sorted, and the numbers are padded.
	return paths
}

// readBlocks reads one of btcd's block files. btcd appends each block as it accepts it, but writes its index
// only every few minutes, so after a kill the files know more than the database would.
// A damaged record, as a full disk or a power cut leaves, ends the file: peers supply the rest.
func readBlocks(path string) iter.Seq2[*wire.MsgBlock, error] {
	return func(yield func(*wire.MsgBlock, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		for records := bufio.NewReader(file); ; {
			block, err := readRecord(records)
			if errors.Is(err, errDamaged) || errors.Is(err, io.ErrUnexpectedEOF) {
				slog.Warn("Dropping the damaged end of a block file", "file", path)
				return
			}
			if errors.Is(err, io.EOF) || !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// readRecord reads the network, the length, the block, and a checksum of the three.
func readRecord(records io.Reader) (*wire.MsgBlock, error) {
	const headerSize = 8
	record := make([]byte, headerSize)
	if _, err := io.ReadFull(records, record); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(record[4:])
	if length > wire.MaxBlockPayload {
		return nil, errDamaged
	}
	record = append(record, make([]byte, length+crc32.Size)...)
	if _, err := io.ReadFull(records, record[headerSize:]); err != nil {
		return nil, err
	}
	content, checksum := record[:headerSize+length], record[headerSize+length:]
	if crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli)) != binary.BigEndian.Uint32(checksum) {
		return nil, errDamaged
	}
	var block wire.MsgBlock
	return &block, block.Deserialize(bytes.NewReader(content[headerSize:]))
}
