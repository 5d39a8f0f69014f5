// Package pgtest lets tests run PostgreSQL's programs, also when the tests run as root.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
)

const nobody = 65534

// Majors are the supported major versions.
var Majors = []int{17, 18}

// Bin returns the directory of a major version's programs.
func Bin(t *testing.T, major int) string {
	t.Helper()
	variable := fmt.Sprintf("POSTGRES_%d_BIN", major)
	if os.Getenv(variable) == "" {
		t.Fatalf(`%s is not set: run make test, or eval "$(make -s env)" first`, variable)
	}
	return os.Getenv(variable)
}

// Directory returns a temporary directory that Command's user owns. Its path is short enough to hold a socket.
func Directory(t *testing.T) string {
	t.Helper()
	directory, err := os.MkdirTemp("/tmp", "pg")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(directory) })
		err = Own(directory)
	}
	if err != nil {
		t.Fatal(err)
	}
	return directory
}

// Own gives a file to Command's user.
func Own(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// Command prepares a program to run without root, which PostgreSQL refuses, and with only bin's PostgreSQL in reach.
func Command(bin, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = "/", []string{"PATH=" + bin + ":/usr/bin:/bin", "LANG=C", "HOME=/nonexistent"}
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

var portsTaken atomic.Int32

// Port returns a free loopback port from below the ephemeral range, where no outgoing connection can take it.
func Port() int {
	for {
		port := 10000 + (os.Getpid()*997+int(portsTaken.Add(1)))%10000
		if listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))); err == nil && listener.Close() == nil {
			return port
		}
	}
}
