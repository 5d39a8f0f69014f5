package postgres

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// children are the processes that os/exec waits for. Any other child of this process is an adopted orphan.
var children = struct {
	sync.Mutex
	started map[int]bool
}{started: map[int]bool{}}

func startChild(command *exec.Cmd) (wait func() error, err error) {
	children.Lock()
	defer children.Unlock()
	if err := command.Start(); err != nil {
		return nil, err
	}
	children.started[command.Process.Pid] = true
	return func() error {
		err := command.Wait()
		children.Lock()
		defer children.Unlock()
		delete(children.started, command.Process.Pid)
		return err
	}, nil
}

// ReapOrphans does the duty of PID 1, for as long as the process lives.
func ReapOrphans() {
	adoptOrphans()
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			forEachOrphan(func(pid int, _ string) { reap(pid) })
		}
	}()
}

func killOrphanedBackends() {
	for found := true; found; {
		found = false
		forEachOrphan(func(pid int, name string) {
			if name == "postgres" {
				found = true
				_ = syscall.Kill(pid, syscall.SIGKILL)
				reap(pid)
			}
		})
		time.Sleep(time.Millisecond)
	}
}

func reap(pid int) { _, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil) }

func forEachOrphan(visit func(pid int, name string)) {
	children.Lock()
	defer children.Unlock()
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // The process may have ended.
		open, closed := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
		if open < 0 || closed < open {
			continue
		}
		var pid, parent int
		var state string
		_, err := fmt.Sscan(string(stat[:open])+string(stat[closed+1:]), &pid, &state, &parent)
		if err == nil && parent == os.Getpid() && !children.started[pid] {
			visit(pid, string(stat[open+1:closed]))
		}
	}
}
