package bucket

import (
	"context"
	"fmt"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcp"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

func (a access) openGCS(ctx context.Context) (*blob.Bucket, error) {
	tokens, err := a.googleTokens(ctx)
	if err != nil {
		return nil, err
	}
	client, err := gcp.NewHTTPClient(a.client.Transport, tokens)
	if err != nil {
		return nil, err
	}
	return gcsblob.OpenBucket(ctx, client, a.Host, nil)
}

func (a access) googleTokens(ctx context.Context) (oauth2.TokenSource, error) {
	switch key := a.variables["GOOGLE_APPLICATION_CREDENTIALS"]; {
	case key != "":
		// Other kinds of credentials can name files to read and programs to run.
		account, err := google.JWTConfigFromJSON([]byte(key), storage.ScopeReadWrite)
		if err != nil {
			return nil, fmt.Errorf("GOOGLE_APPLICATION_CREDENTIALS must hold a service account's JSON key: %w", err)
		}
		return account.TokenSource(ctx), nil
	case a.ambient:
		return google.DefaultTokenSource(ctx, storage.ScopeReadWrite)
	}
	return nil, lacks("GOOGLE_APPLICATION_CREDENTIALS")
}
