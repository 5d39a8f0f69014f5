package bucket

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

func (a access) openS3(ctx context.Context) (*blob.Bucket, error) {
	options := s3.Options{
		HTTPClient: a.client, Region: cmp.Or(a.Query().Get("region"), a.variables["AWS_REGION"], a.variables["AWS_DEFAULT_REGION"]),
		// Objects carry checksums of their own, and many other stores refuse the SDK's.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
		Retryer:                    aws.NopRetryer{}, // The caller knows how long to keep trying.
	}
	switch id, secret := a.variables["AWS_ACCESS_KEY_ID"], a.variables["AWS_SECRET_ACCESS_KEY"]; {
	case id != "" && secret != "":
		options.Credentials = credentials.NewStaticCredentialsProvider(id, secret, a.variables["AWS_SESSION_TOKEN"])
	case a.ambient:
		ambient, err := config.LoadDefaultConfig(ctx, config.WithRegion(options.Region), config.WithDefaultRegion(defaultRegion))
		if err != nil {
			return nil, err
		}
		options.Credentials, options.Region = ambient.Credentials, ambient.Region
	default:
		return nil, lacks("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	options.Region = cmp.Or(options.Region, defaultRegion)
	if endpoint := cmp.Or(a.Query().Get("endpoint"), a.variables["AWS_ENDPOINT_URL_S3"], a.variables["AWS_ENDPOINT_URL"]); endpoint != "" {
		if parsed, err := url.Parse(endpoint); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.User != nil {
			return nil, errors.New("the endpoint must be a URL such as https://s3.example.com, with no credentials in it")
		}
		options.BaseEndpoint, options.UsePathStyle = &endpoint, true
	}
	return s3blob.OpenBucket(ctx, s3.New(options), a.Host, &s3blob.Options{RequestChecksumCalculation: options.RequestChecksumCalculation})
}

const defaultRegion = "us-east-1"
