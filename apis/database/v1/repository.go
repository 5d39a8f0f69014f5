package v1

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Destination is the URL of a folder in a bucket: s3://bucket/path, gs://bucket/path or azblob://container/path.
// An s3 URL takes the parameters region and endpoint.
// +kubebuilder:validation:MaxLength=700
// +kubebuilder:validation:XValidation:rule=`self.matches(r'(?i)^\s*(s3|gs|azblob)://[a-z0-9][-\w.]*([/?].*)?\s*$')`,message="give s3://bucket/path, gs://bucket/path or azblob://container/path, with no credentials in it; local storage would be lost with the server"
type Destination string

// Parse returns the URL in its one normal spelling.
func (d Destination) Parse() (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(string(d)))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	query, err := url.ParseQuery(parsed.RawQuery)
	switch {
	case err != nil:
		return nil, err
	case !slices.Contains([]string{"s3", "gs", "azblob"}, parsed.Scheme) || parsed.Host == "" || parsed.User != nil:
		return nil, errors.New("give s3://bucket/path, gs://bucket/path or azblob://container/path")
	case parsed.Fragment != "" || slices.Contains(strings.Split(parsed.Path, "/"), ".."):
		return nil, errors.New(`the path cannot hold "#" or ".."`)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if parsed.Scheme != "s3" || name != "region" && name != "endpoint" {
			return nil, fmt.Errorf("the parameter %q is unknown; an s3 URL takes region and endpoint, and the others none", name)
		}
	}
	return &url.URL{
		Scheme: parsed.Scheme, Host: strings.ToLower(parsed.Host), Path: strings.TrimSuffix(path.Clean("/"+parsed.Path), "/"), RawQuery: query.Encode(),
	}, nil
}

// Normal returns the normal spelling, or the text as it is if it is no valid URL.
func (d Destination) Normal() Destination {
	if parsed, err := d.Parse(); err == nil {
		return Destination(parsed.String())
	}
	return d
}

// ObjectName is the name of an object in the same namespace.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
type ObjectName string

// BucketAccess says how a bucket is opened. The author must be allowed to read the Secrets that it names.
type BucketAccess struct {
	// credentialsSecret names a Secret with the SDK's usual variables, such as AWS_ACCESS_KEY_ID,
	// AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL.
	// +optional
	CredentialsSecret ObjectName `json:"credentialsSecret,omitempty"`

	// ambientIdentity uses the cloud identity of the database pods. The author must be allowed to create pods.
	// +optional
	AmbientIdentity bool `json:"ambientIdentity,omitempty"`

	// encryptionSecret names a Secret whose key "key" holds an age identity, as age-keygen writes it.
	// Every object is encrypted with it before it leaves the pod.
	// +optional
	EncryptionSecret ObjectName `json:"encryptionSecret,omitempty"`
}

// Secrets returns the names of the Secrets.
func (a BucketAccess) Secrets() []string {
	return []string{string(a.CredentialsSecret), string(a.EncryptionSecret)}
}
