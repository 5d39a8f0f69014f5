package normalise

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	bitcoinv1 "windlass.dev/apis/bitcoin/v1"
	databasev1 "windlass.dev/apis/database/v1"
	libraryv1 "windlass.dev/apis/library/v1"
	libraryv2 "windlass.dev/apis/library/v2"
)

type storage struct{ Size json.RawMessage }

func postgresql(spec struct {
	DeletionPolicy json.RawMessage
	Storage        storage
},
) []rule {
	return []rule{
		{"deletionPolicy", spec.DeletionPolicy, oneOf(databasev1.DeletionPolicyRetain, databasev1.DeletionPolicyDelete)},
		{"storage/size", spec.Storage.Size, size},
	}
}

func backup(spec struct{ Type json.RawMessage }) []rule {
	return []rule{{"type", spec.Type, oneOf(databasev1.BackupFull, databasev1.BackupIncremental)}}
}

func bitcoinNetwork(spec struct {
	Implementation json.RawMessage
	Topology       struct{ Type json.RawMessage }
	Storage        storage
},
) []rule {
	return []rule{
		{"implementation", spec.Implementation, oneOf(bitcoinv1.Btcd, bitcoinv1.Core)},
		{"topology/type", spec.Topology.Type, oneOf(bitcoinv1.Auto, bitcoinv1.Mesh, bitcoinv1.Ring, bitcoinv1.Line, bitcoinv1.Star, bitcoinv1.Random, bitcoinv1.Custom)},
		{"storage/size", spec.Storage.Size, size},
	}
}

func book(spec struct{ ISBN json.RawMessage }) []rule {
	return []rule{{"isbn", spec.ISBN, func(text string) string { return libraryv2.ISBN(text).Normal() }}}
}

func monkey(spec struct{ Selector, Schedule json.RawMessage }) []rule {
	return []rule{{"selector", spec.Selector, spaced}, {"schedule", spec.Schedule, spaced}}
}

func oneOf[T ~string](values ...T) func(string) string {
	return func(text string) string {
		for _, value := range values {
			if strings.EqualFold(strings.TrimSpace(text), string(value)) {
				return string(value)
			}
		}
		return ""
	}
}

var sizeWithUnit = regexp.MustCompile(`(?i)^\s*([\d.]+)\s*([MGT])(i?)B?\s*$`)

// size turns "10 GiB" into 10Gi, and "10gb" into 10G.
func size(text string) string {
	if parts := sizeWithUnit.FindStringSubmatch(text); parts != nil {
		return parts[1] + strings.ToUpper(parts[2]) + strings.ToLower(parts[3])
	}
	return ""
}

// spaced leaves single spaces, as after a YAML block or a copy from a crontab.
func spaced(text string) string {
	if normal := strings.Join(strings.Fields(text), " "); normal != text && !json.Valid([]byte(text)) {
		return normal
	}
	return ""
}

// keepV2Fields puts the annotation back as it was, since a v1 manifest knows nothing of it.
func keepV2Fields(_ context.Context, request admission.Request) admission.Response {
	var was, now metav1.PartialObjectMetadata
	if json.Unmarshal(request.OldObject.Raw, &was) != nil || json.Unmarshal(request.Object.Raw, &now) != nil || !metav1.HasAnnotation(was.ObjectMeta, libraryv1.V2Annotation) {
		return admission.Allowed("")
	}
	metav1.SetMetaDataAnnotation(&now.ObjectMeta, libraryv1.V2Annotation, was.Annotations[libraryv1.V2Annotation])
	return admission.Patched("", jsonpatch.NewOperation("add", "/metadata/annotations", now.Annotations)).
		WithWarnings("the Book keeps its other authors, its isbn and its copies; change those through v2")
}
