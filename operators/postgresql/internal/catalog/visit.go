package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// routineBudget is the time that one pass spends looking for drift inside databases. A new role waits for it.
const routineBudget = 200 * time.Millisecond

// visit is the result of looking inside a database. It stands until it is due, or until what it depends on changes.
type visit struct {
	inputs           string
	due              time.Time
	contents, grants error
}

// visitDatabases keeps the schemas, extensions and grants inside databases. It holds no session in one afterwards,
// which would keep its owner from dropping, renaming or copying it.
func (p *pass) visitDatabases(ctx context.Context) {
	declared, visits, began := map[string]*database{}, map[uint32]visit{}, time.Now()
	for _, d := range p.databases {
		if _, exists := p.liveDatabases[d.name]; d.task == keep && exists {
			declared[d.name] = d
		} else if d.task == keep {
			d.stop(errors.New("the database has just been dropped"))
		}
	}
	leaving := []string{}
	for _, r := range p.roles {
		if r.task == drop {
			leaving = append(leaving, r.name)
		}
	}
	slices.Sort(leaving)
	members := p.members()
	// The longest due come first, so that none starves.
	for _, name := range slices.SortedFunc(maps.Keys(p.liveDatabases), func(a, b string) int {
		return p.visits[p.liveDatabases[a].oid].due.Compare(p.visits[p.liveDatabases[b].oid].due)
	}) {
		live, d := p.liveDatabases[name], declared[name]
		grouped := !slices.ContainsFunc(live.groups(), func(group string) bool { return p.liveRoles[group] == nil })
		if d == nil && !grouped {
			continue
		}
		inputs := fmt.Sprintf("%q %q %q %t %t", live.owner, members[live.owner], leaving, grouped, p.pg.Spec.AllowPrivilegedRoles)
		if d != nil {
			inputs += fmt.Sprint(d.UID, d.Generation, p.missingOwners(d))
		}
		v := p.visits[live.oid]
		if v.inputs != inputs || time.Now().After(v.due) && time.Since(began) < routineBudget {
			v = p.visit(ctx, name, d, grouped, leaving)
			if v.inputs, v.due = inputs, time.Now().Add(driftInterval); v.contents != nil || v.grants != nil {
				v.due = time.Now().Add(retryInterval)
			}
		}
		visits[live.oid] = v
		if p.wakeBy(v.due); d != nil {
			d.note(v.contents)
		}
	}
	p.visits = visits
	for _, r := range p.roles {
		if r.task == keep {
			for _, live := range p.wishesOf(r).granted {
				r.note(visits[live.oid].grants)
			}
		}
	}
}

// visit takes a nil d for a database that has only readers and writers.
func (p *pass) visit(ctx context.Context, name string, d *database, grouped bool, leaving []string) (v visit) {
	inside, err := p.connect(ctx, name)
	if err != nil {
		return visit{contents: err, grants: err}
	}
	defer inside.Close()
	live := p.liveDatabases[name]
	if d != nil {
		v.contents = errors.Join(p.ensureSchemas(ctx, inside, d, live.owner), p.ensureExtensions(ctx, inside, d, live.owner))
	}
	if grouped {
		v.grants = ensureGrants(ctx, inside, live, leaving)
	}
	return v
}

// members returns each role's direct members, in order.
func (s snapshot) members() map[string][]string {
	members := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.liveRoles)) {
		for _, m := range s.liveRoles[name].memberships {
			members[m.of] = append(members[m.of], name)
		}
	}
	return members
}

func (s snapshot) missingOwners(d *database) (missing int) {
	for _, schema := range d.Spec.Schemas {
		if schema.Owner != "" && s.liveRoles[string(schema.Owner)] == nil {
			missing++
		}
	}
	return missing
}
