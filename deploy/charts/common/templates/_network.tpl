{{/* Who may reach the component's own pods. Takes the dict of common.component. */}}
{{- define "common.componentPolicy" -}}
{{- if (.root.Values.networkPolicy).enabled }}
{{- $rules := list (dict "ports" (list 8080) "from" .root.Values.networkPolicy.metricsFrom) }}
{{- /* The caller is the API server, which no selector matches. */}}
{{- if .serves }}
{{- $rules = append $rules (dict "ports" (list 9443) "anyone" true) }}
{{- end }}
{{ include "common.networkPolicy" (dict "root" .root "name" (include "common.name" .root) "namespace" .root.Release.Namespace
  "pods" (include "common.selectorLabels" .root | fromYaml) "rules" $rules) }}
{{- end }}
{{- end }}

{{/* Who may reach an operator's pods of one kind, in each listed namespace. Takes root, kind and rules. */}}
{{- define "common.workloadPolicies" -}}
{{- $wanted := .root.Values.networkPolicy }}
{{- if and $wanted.namespaces (not $wanted.enabled) }}
{{- fail "networkPolicy.namespaces is set, but networkPolicy.enabled is false" }}
{{- end }}
{{- range $wanted.namespaces | uniq }}
{{ include "common.networkPolicy" (dict "root" $.root "name" (printf "windlass-%s" $.kind) "namespace" .
  "pods" (include "common.workloadPeer" $ | fromYaml).podSelector.matchLabels "rules" $.rules) }}
{{- end }}
{{- end }}

{{/* An operator's pods of one kind, in the policy's own namespace. Takes root and kind. */}}
{{- define "common.workloadPeer" -}}
podSelector:
  matchLabels: {app.kubernetes.io/name: {{ .kind }}, app.kubernetes.io/managed-by: {{ include "common.name" .root }}}
{{- end }}

{{/* The pods of a component in the release's namespace. Takes root and name. */}}
{{- define "common.componentPeer" -}}
namespaceSelector:
  matchLabels: {kubernetes.io/metadata.name: {{ quote .root.Release.Namespace }}}
podSelector:
  matchLabels: {app.kubernetes.io/name: {{ .name }}, app.kubernetes.io/part-of: windlass}
{{- end }}

{{/* Takes root, name, namespace, pods (labels) and rules. A rule has ports, and either `from` or `anyone`. */}}
{{- define "common.networkPolicy" -}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .name }}
  namespace: {{ quote .namespace }}
  labels: {{- include "common.labels" .root | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- toYaml .pods | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range .rules }}
    {{- /* To Kubernetes an empty `from` means anyone. */}}
    {{- if or .from .anyone }}
    - ports:
        {{- range .ports }}
        - {protocol: TCP, port: {{ . }}}
        {{- end }}
      {{- with .from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
    {{- end }}
{{- end }}
