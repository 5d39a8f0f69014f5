// Package selfcopy lets an agent in an init container put itself where a container of another image can run it.
package selfcopy

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Into copies the running program, and the named ones beside it, into a directory.
func Into(directory string, siblings ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, name := range append(siblings, filepath.Base(self)) {
		err = errors.Join(err, copyProgram(filepath.Join(filepath.Dir(self), name), directory))
	}
	return err
}

func copyProgram(path, directory string) error {
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(filepath.Join(directory, filepath.Base(path)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
