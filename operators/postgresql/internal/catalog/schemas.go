package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

func (p *pass) ensureSchemas(ctx context.Context, inside *session, d *database, databaseOwner string) (problems error) {
	var name, owner string
	owners := map[string]string{}
	rows, _ := inside.Query(ctx, "SELECT nspname::text, pg_get_userbyid(nspowner)::text FROM pg_namespace") // ForEachRow returns its error.
	if _, err := pgx.ForEachRow(rows, []any{&name, &owner}, func() error { owners[name] = owner; return nil }); err != nil {
		return explain("reading the schemas", err)
	}
	for _, schema := range d.Spec.Schemas {
		name, owner := string(schema.Name), cmp.Or(string(schema.Owner), databaseOwner)
		var err error
		switch live, doing := owners[name], fmt.Sprintf("setting up schema %q", name); {
		case live == owner, live == "pg_database_owner" && owner == databaseOwner:
		case p.liveRoles[owner] == nil:
			err = roleMissing(owner)
		case live == "":
			err = inside.run(ctx, doing, fmt.Sprintf("CREATE SCHEMA %s AUTHORIZATION %s", quote(name), quote(owner)))
		default:
			err = inside.run(ctx, doing, fmt.Sprintf("ALTER SCHEMA %s OWNER TO %s", quote(name), quote(owner)))
		}
		problems = errors.Join(problems, err)
	}
	return problems
}
