// Package apiserver makes a Kubernetes API of what package browse reads: discovery, OpenAPI, tables and access control.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	standard "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/util/compatibility"
	clientrest "k8s.io/client-go/rest"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"

	explorerv1 "windlass.dev/apis/explorer/v1"
	"windlass.dev/operators/bitcoin-network/explorer/internal/browse"
	"windlass.dev/operators/kit/startup"
)

// Setup serves the API on the component's TLS server, which has the certificates and the graceful stop that the
// webhooks have. So the generic server gets no port of its own.
func Setup(ctx context.Context, rt *startup.Runtime, source *browse.Source) error {
	scheme, err := newScheme()
	if err != nil {
		return err
	}
	codecs := serializer.NewCodecFactory(scheme)
	config := server.NewConfig(codecs)
	config.EffectiveVersion = compatibility.DefaultBuildEffectiveVersion()
	// It demands these two, though no client sees the address and nothing here calls itself.
	config.ExternalAddress, config.LoopbackClientConfig = rt.Name+":443", &clientrest.Config{}
	config.EnableIndex, config.EnableProfiling, config.EnableMetrics = false, false, false
	config.OpenAPIConfig = server.DefaultOpenAPIConfig(definitions, openapi.NewDefinitionNamer(scheme))
	config.OpenAPIV3Config = server.DefaultOpenAPIV3Config(definitions, openapi.NewDefinitionNamer(scheme))
	config.OpenAPIConfig.Info.Title, config.OpenAPIV3Config.Info.Title = title, title
	if err := delegateAccess(ctx, rt, config); err != nil {
		return fmt.Errorf("delegating authentication and authorization: %w", err)
	}
	generic, err := config.Complete(nil).New(rt.Name, server.NewEmptyDelegate())
	if err != nil {
		return err
	}

	group := server.NewDefaultAPIGroupInfo(explorerv1.GroupVersion.Group, scheme, metav1.ParameterCodec, codecs)
	group.NegotiatedSerializer = withoutProtobuf{group.NegotiatedSerializer}
	group.VersionedResourcesStorageMap[explorerv1.GroupVersion.Version] = map[string]rest.Storage{
		browse.Blocks.Resource: blocks(source), browse.Transactions.Resource: transactions(source),
	}
	if err := generic.InstallAPIGroup(&group); err != nil {
		return err
	}
	rt.GetWebhookServer().Register("/", generic.PrepareRun().Handler)
	return nil
}

const title = "Windlass explorer"

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"}) // For options, errors and discovery.
	// Package selector checks the fields, and says which there are.
	anyField := func(field, value string) (string, string, error) { return field, value, nil }
	return scheme, errors.Join(explorerv1.AddToScheme(scheme), scheme.SetVersionPriority(explorerv1.GroupVersion),
		scheme.AddFieldLabelConversionFunc(explorerv1.GroupVersion.WithKind("BitcoinBlock"), anyField),
		scheme.AddFieldLabelConversionFunc(explorerv1.GroupVersion.WithKind("BitcoinTransaction"), anyField))
}

// definitions adds ours to a library's, which include those of metadata and discovery. Only those in use are served.
func definitions(reference common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	all := standard.GetOpenAPIDefinitions(reference)
	for name, ours := range GetOpenAPIDefinitions(func(name string) spec.Ref { return reference(modelName(name)) }) {
		for i, dependency := range ours.Dependencies {
			ours.Dependencies[i] = modelName(dependency)
		}
		all[name] = ours
	}
	return all
}

// modelName is for the library's types, which openapi-gen refers to by their Go paths.
func modelName(name string) string {
	if strings.Contains(name, "/") {
		return util.ToRESTFriendlyName(name)
	}
	return name
}

// withoutProtobuf makes a client that prefers protobuf fall back on JSON, as with a CRD.
type withoutProtobuf struct{ runtime.NegotiatedSerializer }

func (s withoutProtobuf) SupportedMediaTypes() []runtime.SerializerInfo {
	return slices.DeleteFunc(slices.Clone(s.NegotiatedSerializer.SupportedMediaTypes()), func(info runtime.SerializerInfo) bool {
		return info.MediaType == runtime.ContentTypeProtobuf
	})
}
