package harness

import (
	"bytes"
	"context"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	corev1 "k8s.io/api/core/v1"
)

// BucketName is the bucket of the development S3 server, and of any that a test starts.
const BucketName = "backups"

const s3Port = 8333

// Bucket is a test's own view of what is stored.
type Bucket struct {
	scope  *Scope
	client *s3.Client
}

// OpenBucket connects to an S3 server's pod with the keys of a credentials Secret, until the step ends.
func (s *Scope) OpenBucket(pod string, secret *corev1.Secret) Bucket {
	s.Helper()
	keys := aws.Credentials{AccessKeyID: string(secret.Data["AWS_ACCESS_KEY_ID"]), SecretAccessKey: string(secret.Data["AWS_SECRET_ACCESS_KEY"])}
	return Bucket{s, s3.New(s3.Options{
		BaseEndpoint: new("http://" + s.PortForward(pod, s3Port)), UsePathStyle: true, Region: "us-east-1",
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return keys, nil }),
	})}
}

// Create creates the bucket.
func (b Bucket) Create() error {
	_, err := b.client.CreateBucket(b.scope.Context(), &s3.CreateBucketInput{Bucket: new(BucketName)})
	return err
}

// Sizes returns the size of each object under a prefix.
func (b Bucket) Sizes(prefix string) map[string]int64 {
	b.scope.Helper()
	sizes := map[string]int64{}
	for pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: new(BucketName), Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(b.scope.Context())
		b.scope.Must(err)
		for _, object := range page.Contents {
			sizes[*object.Key] = *object.Size
		}
	}
	return sizes
}

// Read returns an object's content.
func (b Bucket) Read(key string) []byte {
	b.scope.Helper()
	object, err := b.client.GetObject(b.scope.Context(), &s3.GetObjectInput{Bucket: new(BucketName), Key: &key})
	b.scope.Must(err)
	defer object.Body.Close()
	content, err := io.ReadAll(object.Body)
	b.scope.Must(err)
	return content
}

// Write creates or replaces an object.
func (b Bucket) Write(key string, content []byte) {
	b.scope.Helper()
	_, err := b.client.PutObject(b.scope.Context(), &s3.PutObjectInput{Bucket: new(BucketName), Key: &key, Body: bytes.NewReader(content)})
	b.scope.Must(err)
}

// Remove deletes the objects under a prefix.
func (b Bucket) Remove(prefix string) {
	b.scope.Helper()
	for key := range b.Sizes(prefix) {
		_, err := b.client.DeleteObject(b.scope.Context(), &s3.DeleteObjectInput{Bucket: new(BucketName), Key: &key})
		b.scope.Must(err)
	}
}
