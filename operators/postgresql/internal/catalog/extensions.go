package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
)

// A script counts as trusted only if PostgreSQL would run it as a superuser for the database's owner too.
const readExtension = `
	SELECT a.name::text, v.version IS NOT NULL, coalesce(v.trusted AND v.superuser, false), coalesce(v.schema::text, ''),
	       coalesce(e.extversion, ''), coalesce(n.nspname::text, '')
	FROM pg_available_extensions a
	LEFT JOIN pg_available_extension_versions v ON v.name = a.name AND v.version = coalesce(nullif($2, ''), a.installed_version, a.default_version)
	LEFT JOIN pg_extension e ON e.extname = a.name
	LEFT JOIN pg_namespace n ON n.oid = e.extnamespace
	WHERE lower(a.name::text) = lower($1) ORDER BY a.name::text = $1 DESC LIMIT 1`

// An extension's script has its schema on the search path, so it could call what someone else has put there.
const readPlanted = `
	SELECT EXISTS (SELECT FROM (SELECT pronamespace, proowner FROM pg_proc UNION ALL SELECT oprnamespace, oprowner FROM pg_operator) o(schema, owner)
	               JOIN pg_namespace n ON n.oid = schema JOIN pg_authid r ON r.oid = owner WHERE nspname::text = $1 AND NOT rolsuper)`

func (p *pass) ensureExtensions(ctx context.Context, inside *session, d *database, owner string) (problems error) {
	for _, extension := range d.Spec.Extensions {
		problems = errors.Join(problems, p.ensureExtension(ctx, inside, extension, owner))
	}
	return problems
}

func (p *pass) ensureExtension(ctx context.Context, inside *session, wanted databasev1.Extension, databaseOwner string) error {
	name, version := strings.TrimSpace(string(wanted.Name)), strings.TrimSpace(string(wanted.Version))
	var (
		available, trusted                bool
		demanded, liveVersion, liveSchema string
	)
	doing := fmt.Sprintf("setting up extension %q", name)
	err := inside.QueryRow(ctx, readExtension, name, version).Scan(&name, &available, &trusted, &demanded, &liveVersion, &liveSchema)
	if errors.Is(err, pgx.ErrNoRows) {
		return outcome.Stall("ExtensionMissing", "the server's image has no extension %q; pg_available_extensions lists those that it has", name)
	} else if err != nil {
		return explain(doing, err)
	}
	schema := cmp.Or(string(wanted.Schema), liveSchema, demanded, "public")
	var statements []string
	if liveVersion == "" {
		statements = []string{fmt.Sprintf("CREATE EXTENSION %s SCHEMA %s", quote(name), quote(schema))}
		if demanded == schema {
			statements[0] = "CREATE EXTENSION " + quote(name) // It creates that schema itself.
		}
		if version != "" {
			statements[0] += " VERSION " + literal(version)
		}
	} else if schema != liveSchema {
		statements = []string{fmt.Sprintf("ALTER EXTENSION %s SET SCHEMA %s", quote(name), quote(schema))}
	}
	if liveVersion != "" && version != "" && version != liveVersion {
		statements = append(statements, fmt.Sprintf("ALTER EXTENSION %s UPDATE TO %s", quote(name), literal(version)))
	}
	switch {
	case len(statements) == 0:
		return nil
	case !available:
		return outcome.Stall("ExtensionMissing", "the server's image has no version %q of extension %q; see pg_available_extension_versions", version, name)
	case !trusted:
		if err := cmp.Or(p.forbid(true, fmt.Sprintf("the untrusted extension %q", name)), refusePlanted(ctx, inside, name, schema)); err != nil {
			return err
		}
	case liveVersion == "":
		// As the owner, so that its migrations can update or drop it.
		statements = append([]string{"SET LOCAL ROLE " + quote(databaseOwner)}, statements...)
	}
	return inside.run(ctx, doing, statements...)
}

func refusePlanted(ctx context.Context, inside *session, extension, schema string) error {
	var planted bool
	if err := inside.QueryRow(ctx, readPlanted, schema).Scan(&planted); err != nil || !planted {
		return explain("reading the extension's schema", err)
	}
	return outcome.Stall("SchemaUnsafe",
		"the script of extension %q runs as a superuser, and schema %q holds other roles' functions or operators; give it a schema of its own", extension, schema)
}
