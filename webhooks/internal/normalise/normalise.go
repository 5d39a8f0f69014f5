// Package normalise holds the mutating webhooks, which turn input as people type it into its one spelling.
//
// They run before the schema, so an object may not fit its Go type yet. They read only their own fields, and leave
// what they cannot read for the schema to refuse. Each answers with just the patches that it means: a decoded and
// re-encoded object would bring changes of its own.
package normalise

import (
	"context"
	"encoding/json"

	"gomodules.xyz/jsonpatch/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Setup serves each kind's webhook at /mutate-<group with hyphens>-<version>-<kind>.
func Setup(manager ctrl.Manager) {
	for path, handler := range map[string]admission.HandlerFunc{
		"/mutate-database-windlass-dev-v1-postgresql":    spec(postgresql),
		"/mutate-database-windlass-dev-v1-backup":        spec(backup),
		"/mutate-bitcoin-windlass-dev-v1-bitcoinnetwork": spec(bitcoinNetwork),
		"/mutate-library-windlass-dev-v2-book":           spec(book),
		"/mutate-library-windlass-dev-v1-book":           keepV2Fields,
		"/mutate-chaos-windlass-dev-v1-monkey":           spec(monkey),
	} {
		manager.GetWebhookServer().Register(path, &admission.Webhook{Handler: handler})
	}
}

// rule gives a field of the spec its normal spelling, or "" to leave it as it is.
type rule struct {
	path  string
	value json.RawMessage
	spell func(string) string
}

func spec[Fields any](rules func(Fields) []rule) admission.HandlerFunc {
	return func(_ context.Context, request admission.Request) admission.Response {
		var object struct{ Spec Fields }
		if json.Unmarshal(request.Object.Raw, &object) != nil {
			return admission.Allowed("")
		}
		var patches []jsonpatch.Operation
		for _, rule := range rules(object.Spec) {
			var text string
			quoted := json.Unmarshal(rule.value, &text) == nil
			if !quoted {
				text = string(rule.value) // A number, perhaps.
			}
			if normal := rule.spell(text); rule.value != nil && normal != "" && (normal != text || !quoted) {
				patches = append(patches, jsonpatch.NewOperation("replace", "/spec/"+rule.path, normal))
			}
		}
		return admission.Patched("", patches...)
	}
}
