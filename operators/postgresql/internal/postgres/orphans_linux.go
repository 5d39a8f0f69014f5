package postgres

import "golang.org/x/sys/unix"

// adoptOrphans matters only where the agent is not PID 1, as in a pod that shares its process namespace.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
