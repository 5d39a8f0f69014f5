// Package walcall lets PostgreSQL's restore_command ask the restore for a file. The command runs once for each
// segment, so it is the agent, which starts faster than the archiver.
package walcall

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"windlass.dev/operators/postgresql/internal/contract"
)

// Subcommand is the agent's subcommand for Ask.
const Subcommand = "fetch-wal"

// The exit codes of a restore_command. PostgreSQL gives up only on one over 125, and takes any other for the WAL's end.
const (
	exitFound    = 0
	exitNotFound = 1
	exitFatal    = 255
)

// Command returns the restore_command.
func Command(socket string) (string, error) {
	program, err := contract.Program(contract.AgentProgram)
	quote := strings.NewReplacer("'", `'\''`, "%", "%%").Replace
	return fmt.Sprintf("exec '%s' %s '%s' %%f %%p", quote(program), Subcommand, quote(socket)), err
}

// Ask has a file put at a path, and returns the exit code.
func Ask(socket, name, path string) int {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return exitFatal
	}
	defer conn.Close()
	var found bool
	_, sendErr := fmt.Fprintln(conn, name, path)
	if _, err := fmt.Fscanln(conn, &found); err != nil || sendErr != nil {
		return exitFatal
	} else if !found {
		return exitNotFound
	}
	return exitFound
}

// Serve answers until the listener closes or place fails. The caller that it fails for gets no answer.
func Serve(listener net.Listener, place func(name, path string) (found bool, err error)) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		var name, path string
		var found bool
		if _, err = fmt.Fscanln(conn, &name, &path); err == nil {
			if found, err = place(name, path); err != nil {
				return err // The open connection holds PostgreSQL until the restore has seen this and killed it.
			}
			_, err = fmt.Fprintln(conn, found)
		}
		if err := errors.Join(err, conn.Close()); err != nil {
			return err
		}
	}
}
