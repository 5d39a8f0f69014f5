package apiserver

import (
	"context"
	"errors"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"windlass.dev/operators/kit/startup"
)

// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

const (
	// frontProxyConfigMap is where the API server says how it identifies itself and its users. The chart binds the
	// role that Kubernetes has for reading it.
	frontProxyConfigMap = "extension-apiserver-authentication"
	verdictLifetime     = 10 * time.Second
)

// delegateAccess believes the user in a request's headers only if the API server's certificate comes with them, and
// asks the API server what that user may do. No other caller is let in, so there is no token to review.
func delegateAccess(ctx context.Context, rt *startup.Runtime, config *server.Config) error {
	cluster, err := kubernetes.NewForConfigAndClient(rt.GetConfig(), rt.GetHTTPClient())
	if err != nil {
		return err
	}
	authority, err := dynamiccertificates.NewDynamicCAFromConfigMapController(
		"front-proxy", metav1.NamespaceSystem, frontProxyConfigMap, "requestheader-client-ca-file", cluster)
	if err != nil {
		return err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(frontProxyConfigMap, metav1.NamespaceSystem, cluster,
		"requestheader-username-headers", "requestheader-uid-headers", "requestheader-group-headers",
		"requestheader-extra-headers-prefix", "requestheader-allowed-names")
	// Until the allowed names are read, any name would do.
	if err := headers.RunOnce(ctx); err != nil {
		return err
	}
	config.Authentication.RequestHeaderConfig = &authenticatorfactory.RequestHeaderConfig{
		CAContentProvider:   authority,
		AllowedClientNames:  headerrequest.StringSliceProviderFunc(headers.AllowedClientNames),
		UsernameHeaders:     headerrequest.StringSliceProviderFunc(headers.UsernameHeaders),
		UIDHeaders:          headerrequest.StringSliceProviderFunc(headers.UIDHeaders),
		GroupHeaders:        headerrequest.StringSliceProviderFunc(headers.GroupHeaders),
		ExtraHeaderPrefixes: headerrequest.StringSliceProviderFunc(headers.ExtraHeaderPrefixes),
	}
	var authenticationErr, authorizationErr error
	config.Authentication.Authenticator, _, authenticationErr = authenticatorfactory.DelegatingAuthenticatorConfig{
		RequestHeaderConfig: config.Authentication.RequestHeaderConfig,
	}.New()
	config.Authorization.Authorizer, authorizationErr = authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: cluster.AuthorizationV1(), AllowCacheTTL: verdictLifetime, DenyCacheTTL: verdictLifetime,
		WebhookRetryBackoff: new(webhook.DefaultRetryBackoffWithInitialDelay(500 * time.Millisecond)),
	}.New()

	knowsAuthority := func(*http.Request) error {
		if len(authority.CurrentCABundleContent()) == 0 {
			return errors.New("kube-system/" + frontProxyConfigMap + " has no requestheader-client-ca-file; enable the cluster's aggregation layer")
		}
		return nil
	}
	return errors.Join(authenticationErr, authorizationErr,
		rt.Add(following(authority.Run)), rt.Add(following(headers.Run)), rt.AddReadyzCheck("front-proxy", knowsAuthority))
}

func following(run func(ctx context.Context, workers int)) manager.RunnableFunc {
	return func(ctx context.Context) error {
		run(ctx, 1)
		return nil
	}
}
