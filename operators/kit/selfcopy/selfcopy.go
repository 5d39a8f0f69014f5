// Package selfcopy lets an agent in an init container put itself where a container of another image can run it.
package selfcopy

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Into copies the running program into a directory, under its own name.
func Into(directory string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	source, err := os.Open(self)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(filepath.Join(directory, filepath.Base(self)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
