{{- range list "validating.yaml" "mutating.yaml" }}
{{- $configuration := $.Files.Get . | fromYaml }}
{{- $_ := set $configuration.metadata "labels" (include "common.labels" $ | fromYaml) }}
{{- $_ := set $configuration.metadata "annotations" (include "common.trustAnnotations" $ | fromYaml) }}
{{- range $webhook := $configuration.webhooks }}
{{- $_ := set $webhook.clientConfig.service "namespace" $.Release.Namespace }}
{{- $_ := set $webhook "failurePolicy" ($webhook.failurePolicy | default $.Values.failurePolicy) }}
{{- with $.Values.namespaces }}
{{- $listed := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" . }}
{{- $_ := set $webhook "namespaceSelector" (dict "matchExpressions" (list $listed)) }}
{{- end }}
{{- end }}
---
{{ toYaml $configuration }}
{{- end }}
