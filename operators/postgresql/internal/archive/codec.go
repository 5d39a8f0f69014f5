package archive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Format is the version of the format that is written, and the newest that is read.
const Format = 1

// Every frame has a checksum, so that no changed bit goes unnoticed, in JSON either. Their options cannot fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(Workers()))
		return encoder
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(Workers()), zstd.WithDecoderMaxMemory(1<<30))
		return decoder
	})
)

// Workers is how many cores compression may take from the database.
func Workers() int { return min(runtime.GOMAXPROCS(0), 4) }

func (f Folder) writeCompressed(ctx context.Context, name string, content []byte) error {
	return f.write(ctx, name, encoder().EncodeAll(content, make([]byte, 0, len(content)/4)))
}

// readCompressed appends an object's content to buffer.
func (f Folder) readCompressed(ctx context.Context, name string, buffer []byte) ([]byte, error) {
	compressed, err := f.read(ctx, name)
	if err != nil {
		return nil, err
	}
	content, err := decoder().DecodeAll(compressed, buffer)
	if err == nil && len(content) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, f.damaged(name, err)
	}
	return content, nil
}

func writeJSON[T Head | Backup](ctx context.Context, f Folder, name string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.writeCompressed(ctx, name, content)
}

func readJSON[T Head | Backup](ctx context.Context, f Folder, name string) (value T, err error) {
	content, err := f.readCompressed(ctx, name, nil)
	if err != nil {
		return value, err
	}
	var version struct{ Format int }
	if json.Unmarshal(content, &version) == nil && version.Format > Format {
		return value, f.fault(name, fmt.Errorf("is of format %d, which a newer Windlass wrote; upgrade the operator", version.Format))
	}
	if err := json.Unmarshal(content, &value); err != nil {
		return value, f.damaged(name, err)
	}
	return value, nil
}
