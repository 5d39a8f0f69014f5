// Command pack-image writes a folder of static programs as an image archive, for any architecture and with no engine.
// The same programs give the same bytes.
package main

import (
	"archive/tar"
	"bytes"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// user is that of deploy/images/Dockerfile.
const user = "65532:65532"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("usage: pack-image FOLDER ARCH NAME ARCHIVE")
	}
	if err := pack(os.Args[1], os.Args[2], os.Args[3], os.Args[4]); err != nil {
		log.Fatal(err)
	}
}

func pack(folder, arch, reference, archive string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	files, err := tarPrograms(folder)
	if err != nil {
		return err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, Config: v1.Config{User: user}, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(archive, tag, image)
}

// tarPrograms leaves out the owners, modes and times that the files have on this machine.
func tarPrograms(folder string) ([]byte, error) {
	programs, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files bytes.Buffer
	writer := tar.NewWriter(&files)
	for _, program := range programs {
		content, err := os.ReadFile(filepath.Join(folder, program.Name()))
		if err != nil {
			return nil, err
		}
		if err := writer.WriteHeader(&tar.Header{Name: program.Name(), Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(content); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return files.Bytes(), err
}
