{{/* Helm never upgrades crds/, so CRDs are templates. Deleting one would delete users' resources, so they are kept. */}}
{{- define "common.crds" -}}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- if gt (len $crd.spec.versions) 1 }}
{{- $service := dict "name" (include "common.name" $) "namespace" $.Release.Namespace "path" "/convert" }}
{{- $_ := set $crd.spec "conversion" (dict "strategy" "Webhook" "webhook" (dict "conversionReviewVersions" (list "v1") "clientConfig" (dict "service" $service))) }}
{{- $_ := merge $crd.metadata.annotations (include "common.trustAnnotations" $ | fromYaml) }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}

{{/*
Admission policies and users' roles are plain files, so that integration tests load what is shipped. Policies are kept
with the CRDs: what is admitted while no operator is installed, the next one carries out.
*/}}
{{- define "common.files" -}}
{{- range $path, $_ := .Files.Glob "files/*.yaml" }}
{{- range regexSplit "(?m)^---$" ($.Files.Get $path) -1 }}
{{- $object := fromYaml . }}
{{- if hasPrefix "ValidatingAdmissionPolicy" $object.kind }}
{{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep") "labels" (dict "windlass.dev/component" $.Chart.Name)) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
