package bucket

import (
	"context"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
)

func (a access) openAzure(ctx context.Context) (*blob.Bucket, error) {
	client, err := a.azureClient()
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, client, nil)
}

func (a access) azureClient() (*container.Client, error) {
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: a.client, Retry: policy.RetryOptions{MaxRetries: -1}}}
	account, key, token := a.variables["AZURE_STORAGE_ACCOUNT"], a.variables["AZURE_STORAGE_KEY"], a.variables["AZURE_STORAGE_SAS_TOKEN"]
	address := "https://" + account + ".blob.core.windows.net/" + a.Host
	switch connection := a.variables["AZURE_STORAGE_CONNECTION_STRING"]; {
	case connection != "":
		return container.NewClientFromConnectionString(connection, a.Host, options)
	case account != "" && key != "":
		shared, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, shared, options)
	case account != "" && token != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(token, "?"), options)
	case account != "" && a.ambient:
		identity, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return nil, err
		}
		return container.NewClient(address, identity, options)
	}
	return nil, lacks("AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN")
}
