package catalog

import (
	"slices"
	"strings"

	"windlass.dev/operators/kit/outcome"
)

// harmless are the predefined roles that anyone may join. The rest count as privileged, those of later releases too:
// even pg_read_all_data reads every password's verifier.
var harmless = []string{"pg_monitor", "pg_read_all_settings", "pg_read_all_stats", "pg_stat_scan_tables", "pg_use_reserved_connections"}

func (a attributes) privileged() bool {
	return a.superuser || a.createRoles || a.replication || a.bypassRLS
}

// privileged reports whether a role, or any that it is a member of, has rights that need allowPrivilegedRoles.
func (s snapshot) privileged(name string) bool {
	seen := map[string]bool{name: true}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		name, live := queue[0], s.liveRoles[queue[0]]
		if live == nil || slices.Contains(harmless, name) {
			continue
		}
		if live.privileged() || live.systemGrants || strings.HasPrefix(name, "pg_") || strings.HasPrefix(name, "windlass_") && !isGroup(name) {
			return true
		}
		for _, m := range live.memberships {
			if !seen[m.of] {
				seen[m.of], queue = true, append(queue, m.of)
			}
		}
	}
	return false
}

// forbid returns the refusal of something privileged, or nil if the server allows that.
func (p *pass) forbid(privileged bool, what string) error {
	if !privileged || p.pg.Spec.AllowPrivilegedRoles {
		return nil
	}
	return outcome.Stall("PrivilegeRefused", "%s needs allowPrivilegedRoles on Postgresql %s", what, p.pg.Name)
}
