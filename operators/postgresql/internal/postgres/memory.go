package postgres

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Memory is what the pod's resources give, in bytes. Either may be 0.
type Memory struct{ Request, Limit int64 }

// ceiling is the limit, or else the node's memory, or 0 if that is not known.
func (m Memory) ceiling() int64 {
	var kibibytes int64
	info, _ := os.ReadFile("/proc/meminfo")
	_, _ = fmt.Sscanf(string(info), "MemTotal: %d", &kibibytes)
	return cmp.Or(m.Limit, kibibytes<<10)
}

// defaults sizes memory by PostgreSQL's own rules of thumb. The request is all that the pod is sure to have.
func (m Memory) defaults(parameters map[string]string) map[string]string {
	sure := cmp.Or(m.Request, m.Limit) >> 20
	if sure == 0 {
		return nil
	}
	connections, err := strconv.ParseInt(strings.TrimSpace(parameters["max_connections"]), 10, 32)
	if err != nil || connections < 1 {
		connections = 100
	}
	megabytes := func(count int64) string { return fmt.Sprint(count, "MB") }
	return map[string]string{
		"shared_buffers": megabytes(max(sure/4, 16)), "effective_cache_size": megabytes(max(sure, m.Limit>>20) * 3 / 4),
		"maintenance_work_mem": megabytes(min(max(sure/16, 16), 2047)), "work_mem": megabytes(min(max(sure/4/connections, 4), 256)),
	}
}
