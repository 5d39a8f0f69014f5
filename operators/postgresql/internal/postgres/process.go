package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// process is a postmaster.
type process struct {
	command      *exec.Cmd
	ended        chan struct{}
	accountedFor atomic.Bool
	// outOfWAL is set once a standby has replayed all that it has.
	outOfWAL  atomic.Bool
	lastFatal atomic.Pointer[string]
	// ownFatal is the postmaster's own, not a child's.
	ownFatal atomic.Pointer[string]
}

func startPostmaster(onExit func(), args ...string) (*process, error) {
	logs, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	p := &process{command: exec.Command("postgres", args...), ended: make(chan struct{})} // It ends by signal.
	p.command.Stdout, p.command.Stderr = writer, writer
	wait, err := startChild(p.command)
	if err != nil {
		return nil, errors.Join(err, logs.Close())
	}
	relayed := make(chan struct{})
	go func() {
		defer close(relayed)
		defer logs.Close()
		p.relayLog(logs)
	}()
	go func() {
		_ = wait() // failure reads the exit status.
		// Backends outlive a killed postmaster, and one of them may still be writing WAL.
		killOrphanedBackends()
		select {
		case <-relayed:
		case <-time.After(100 * time.Millisecond):
		}
		close(p.ended)
		onExit()
	}()
	return p, nil
}

// relayLog copies the server's log to the pod's, and remembers what the agent needs of it.
func (p *process) relayLog(logs io.Reader) {
	lines := bufio.NewReaderSize(logs, 16<<10)
	for {
		line, err := lines.ReadSlice('\n')
		_, _ = os.Stderr.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		if bytes.Contains(line, []byte("] @ LOG:  waiting for WAL to become available")) {
			p.outOfWAL.Store(true)
		}
		// Lines of client sessions have user@database before the level, and may quote users' data.
		for _, level := range []string{"] @ FATAL:  ", "] @ PANIC:  ", "] FATAL:  "} {
			if prefix, message, found := bytes.Cut(line, []byte(level)); found {
				if p.lastFatal.Store(new(string(bytes.TrimSpace(message)))); bytes.HasSuffix(prefix, fmt.Append(nil, "[", p.command.Process.Pid)) {
					p.ownFatal.Store(p.lastFatal.Load())
				}
			}
		}
	}
}

// signal reports whether the server ended within the deadline.
func (p *process) signal(signal syscall.Signal, deadline time.Duration) bool {
	p.accountedFor.Store(true)
	_ = p.command.Process.Signal(signal) // It fails only if the process has ended.
	select {
	case <-p.ended:
		return true
	case <-time.After(deadline):
		return false
	}
}

func (p *process) failure() error {
	if message := p.lastFatal.Load(); message != nil && p.command.ProcessState.Exited() {
		return fmt.Errorf("PostgreSQL ended: %s", *message)
	}
	return fmt.Errorf("PostgreSQL ended: %s", p.command.ProcessState)
}

// run runs one of PostgreSQL's programs and returns its output. Its error quotes the end of what the program said.
func run(ctx context.Context, program string, args ...string) (string, error) {
	var output strings.Builder
	err := Run(ctx, Streams{Output: &output}, program, args...)
	return output.String(), err
}

// Streams are a program's standard input and output. With Log, what it says goes to the pod's log.
type Streams struct {
	Input  io.Reader
	Output io.Writer
	Log    bool
	// Directory is where it runs.
	Directory string
}

// Run runs a program, and kills it and its children when ctx ends.
func Run(ctx context.Context, streams Streams, program string, args ...string) error {
	var complaints strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "LC_MESSAGES=C", "LANGUAGE=")
	command.Stdin, command.Stdout, command.Stderr = streams.Input, streams.Output, &complaints
	if command.Dir = streams.Directory; streams.Log {
		command.Stderr = os.Stderr
	}
	// pg_basebackup and initdb have children of their own.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = time.Second
	wait, err := startChild(command)
	if err == nil {
		err = wait()
	}
	if err != nil {
		return &programError{program: filepath.Base(program), said: complaints.String(), cause: err}
	}
	return nil
}

type programError struct {
	program, said string
	cause         error
}

func (e *programError) Error() string {
	if said := strings.Join(strings.Fields(e.said), " "); said != "" {
		return strings.ToValidUTF8(said[max(0, len(said)-400):], "")
	}
	return e.program + ": " + e.cause.Error()
}

func (e *programError) Unwrap() error { return e.cause }
