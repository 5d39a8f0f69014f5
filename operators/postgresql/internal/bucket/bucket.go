// Package bucket opens S3, GCS and Azure buckets. It hands each SDK its credentials, since left to itself an SDK
// falls back on the pod's cloud identity.
package bucket

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gocloud.dev/blob"
	_ "golang.org/x/crypto/x509roots/fallback" // The official PostgreSQL images trust no authority.

	"windlass.dev/operators/postgresql/internal/contract"
)

// Open returns the repository's folder.
func Open(ctx context.Context, repository contract.Repository) (*blob.Bucket, error) {
	location, err := repository.URL.Parse()
	if err != nil {
		return nil, err
	}
	a := access{URL: location, variables: repository.Credentials, ambient: repository.Ambient}
	if a.client, err = httpClient(cmp.Or(a.variables["AWS_CA_BUNDLE"], a.variables["CA.CRT"])); err != nil {
		return nil, err
	}
	open := map[string]func(context.Context) (*blob.Bucket, error){"s3": a.openS3, "gs": a.openGCS, "azblob": a.openAzure}
	bucket, err := open[location.Scheme](ctx)
	if err != nil {
		return nil, err
	}
	return blob.PrefixedBucket(bucket, strings.TrimPrefix(location.Path+"/", "/")), nil
}

type access struct {
	*url.URL
	variables map[string]string
	ambient   bool
	client    *http.Client
}

func lacks(variables string) error { return fmt.Errorf("the credentials Secret needs %s", variables) }

func httpClient(authorities string) (*http.Client, error) {
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second, ResponseHeaderTimeout: 20 * time.Second,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute, DisableCompression: true,
	}
	if authorities != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(authorities)) {
			return nil, errors.New("AWS_CA_BUNDLE or ca.crt must hold the certificates themselves, in PEM")
		}
	}
	return &http.Client{Transport: transport}, nil
}
