package postgres

import (
	"fmt"
	"net/netip"
	"strings"
	"unicode"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/postgresql/internal/contract"
)

// SetAccessRules takes the user's rules. They are used from the next start or Reload.
func (s *Server) SetAccessRules(rules []databasev1.AccessRule) { s.config.accessRules = rules }

// accessFile puts Windlass's own rules first, so that no user's rule can shut the agents out.
func (c *configuration) accessFile() string {
	lines := []string{
		"local all all peer map=pod",
		"hostssl all " + contract.OperatorRole + " all cert",
		"hostssl replication " + contract.ReplicationRole + " all cert",
		"hostssl postgres " + contract.ReplicationRole + " all cert",
		"hostssl postgres " + contract.PoolerRole + " all cert",
	}
	if c.role.admitClients {
		for _, rule := range c.accessRules {
			lines = append(lines, accessLine(rule))
		}
		lines = append(lines, "hostssl all all all scram-sha-256")
	}
	return strings.Join(lines, "\n") + "\n"
}

// accessLine gives a valid line for any rule, since one bad line would make the server ignore the whole file.
func accessLine(rule databasev1.AccessRule) string {
	kind, method, address := "host", "reject", "all"
	allows := strings.EqualFold(strings.TrimSpace(rule.Method), "scram-sha-256")
	if text := strings.TrimSpace(rule.Address); text != "" {
		prefix, err := netip.ParsePrefix(text)
		if single, notSingle := netip.ParseAddr(text); notSingle == nil {
			prefix, err = single.Prefix(single.BitLen())
		}
		if allows = allows && err == nil; err == nil {
			address = prefix.String()
		}
	}
	if allows {
		method = "scram-sha-256"
		if !rule.WithoutTLS {
			kind = "hostssl"
		}
	}
	return strings.Join([]string{kind, nameList(rule.Databases), nameList(rule.Roles), address, method}, " ")
}

func nameList(names []databasev1.RuleName) string {
	if len(names) == 0 {
		return "all"
	}
	tokens := make([]string, len(names))
	for index, name := range names {
		tokens[index] = `"` + string(name) + `"`
		// Quotes do not keep a leading slash from meaning a pattern, nor hold a line end. A pattern can spell anything.
		if name[0] == '/' || strings.ContainsFunc(string(name), func(r rune) bool { return r == '"' || unicode.IsControl(r) }) {
			var pattern strings.Builder
			for _, b := range []byte(name) {
				fmt.Fprintf(&pattern, `\u%04x`, b) // The server matches byte by byte at this stage.
			}
			tokens[index] = `"/^` + pattern.String() + `$"`
		}
	}
	return strings.Join(tokens, ",")
}
