package migration

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/postgresql/internal/connect"
)

// logIn opens a session as the owner of an order's database. Without spec.database it uses the applications' login only,
// because that is all that the author had to be allowed to read.
func (w *worker) logIn(ctx context.Context, o *order) (*connect.Session, error) {
	login, err := connect.AppLogin(ctx, w.Client, o.server)
	if err != nil {
		return nil, err
	}
	database := cmp.Or(o.database, login.User)
	if o.database != "" {
		if login, err = w.ownerLogin(ctx, o, login); err != nil {
			return nil, err
		}
	}
	session, err := o.primary.As(ctx, w.open, login, database)
	if err != nil {
		return nil, err
	}
	owner, err := ownerOf(ctx, session, database)
	if err == nil && owner != login.User {
		err = outcome.Stall("OwnerUnknown", "database %q belongs to role %q, not to %q; name it in spec.database", database, owner, login.User)
	}
	if err != nil {
		session.Close()
		return nil, err
	}
	return session, nil
}

func (w *worker) ownerLogin(ctx context.Context, o *order, app connect.Login) (connect.Login, error) {
	session, err := o.primary.AsOperator(ctx, w.open, "postgres")
	if err != nil {
		return connect.Login{}, err
	}
	defer session.Close()
	owner, err := ownerOf(ctx, session, o.database)
	if err != nil || owner == app.User {
		return app, err
	}
	var roles databasev1.DatabaseRoleList
	if err := w.List(ctx, &roles, client.InNamespace(o.server.Namespace)); err != nil {
		return connect.Login{}, err
	}
	for _, role := range roles.Items {
		if string(role.Spec.Postgresql) == o.server.Name && role.Status.Name == owner && role.Status.Secret != "" {
			values, err := secretref.Read(ctx, w.uncached, role.Namespace, role.Status.Secret, "password")
			if err != nil {
				return connect.Login{}, err
			}
			return connect.Login{User: owner, Password: values[0]}, nil
		}
	}
	return connect.Login{}, outcome.Wait("OwnerUnknown", "database %q belongs to role %q; declare a DatabaseRole of that name that can log in", o.database, owner)
}

func ownerOf(ctx context.Context, session *connect.Session, database string) (owner string, err error) {
	var super bool
	err = session.QueryRow(ctx, `SELECT rolname, rolsuper FROM pg_catalog.pg_database d
		JOIN pg_catalog.pg_roles r ON r.oid = d.datdba WHERE datname = $1`, database).Scan(&owner, &super)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", outcome.Wait("DatabaseMissing", "database %q does not exist; declare it with a Database", database)
	} else if super {
		return "", outcome.Stall("OwnerIsSuperuser", "database %q belongs to the superuser %q, as whom no file runs; give it another owner", database, owner)
	}
	return owner, err
}
