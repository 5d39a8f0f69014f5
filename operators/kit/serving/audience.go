package serving

import (
	"net/url"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// caller is one way in which the API server calls the server.
type caller struct {
	host   string
	bundle *[]byte
}

func callersIn(objects ...client.Object) (callers []caller) {
	admission := func(config *admissionv1.WebhookClientConfig) {
		if service := config.Service; service != nil {
			callers = append(callers, caller{serviceHost(service.Name, service.Namespace), &config.CABundle})
		} else {
			callers = append(callers, caller{urlHost(*config.URL), &config.CABundle})
		}
	}
	for _, object := range objects {
		switch object := object.(type) {
		case *admissionv1.ValidatingWebhookConfiguration:
			for i := range object.Webhooks {
				admission(&object.Webhooks[i].ClientConfig)
			}
		case *admissionv1.MutatingWebhookConfiguration:
			for i := range object.Webhooks {
				admission(&object.Webhooks[i].ClientConfig)
			}
		case *apiregistrationv1.APIService:
			if service := object.Spec.Service; service != nil {
				callers = append(callers, caller{serviceHost(service.Name, service.Namespace), &object.Spec.CABundle})
			}
		case *apiextensionsv1.CustomResourceDefinition:
			if conversion := object.Spec.Conversion; conversion == nil || conversion.Webhook == nil {
				continue
			} else if config := conversion.Webhook.ClientConfig; config.Service != nil {
				callers = append(callers, caller{serviceHost(config.Service.Name, config.Service.Namespace), &config.CABundle})
			} else {
				callers = append(callers, caller{urlHost(*config.URL), &config.CABundle})
			}
		}
	}
	return callers
}

func serviceHost(name, namespace string) string { return name + "." + namespace + ".svc" }

func urlHost(text string) string {
	address, _ := url.Parse(text) // The API server stores only valid ones.
	return address.Hostname()
}

func hostsOf(callers []caller) (hosts []string) {
	for _, caller := range callers {
		hosts = append(hosts, caller.host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
