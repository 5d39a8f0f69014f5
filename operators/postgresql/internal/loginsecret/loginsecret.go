// Package loginsecret builds the Secrets that applications log in with, and reads the passwords that users supply.
package loginsecret

import (
	"context"
	"net"
	"strconv"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/controller-runtime/pkg/client"

	databasev1 "windlass.dev/apis/database/v1"
	"windlass.dev/apis/values"
	"windlass.dev/operators/kit/outcome"
	"windlass.dev/operators/kit/secretref"
	"windlass.dev/operators/postgresql/internal/contract"
)

const maxPasswordBytes = 4000

// Data returns the content of a Secret that leads to a server's primary.
func Data(pg *databasev1.Postgresql, user, password, database string, authority []byte) map[string][]byte {
	host, port := pg.Names().ReadWrite()+"."+pg.Namespace+".svc", strconv.Itoa(contract.PostgresPort)
	uri := "postgresql://" + values.EscapeInURI(user) + ":" + values.EscapeInURI(password) + "@" + net.JoinHostPort(host, port) + "/" + values.EscapeInURI(database) + "?sslmode=require"
	return map[string][]byte{
		"uri": []byte(uri), "username": []byte(user), "password": []byte(password), "dbname": []byte(database),
		"host": []byte(host), "port": []byte(port), contract.AuthorityKey: authority,
	}
}

// ReadPassword returns the password in a user's Secret. One that is missing or cannot work is an outcome.Stall.
func ReadPassword(ctx context.Context, uncached client.Reader, namespace, name string) (string, error) {
	read, err := secretref.Read(ctx, uncached, namespace, name, "password")
	if err != nil {
		return "", err
	}
	if password := read[0]; len(password) > maxPasswordBytes || !utf8.ValidString(password) || strings.ContainsRune(password, 0) {
		return "", outcome.Stall("PasswordUnusable",
			"the password in Secret %s must be UTF-8 text of at most %d bytes, with no NUL character", name, maxPasswordBytes)
	}
	return read[0], nil
}
