{{/*
The ServiceAccount and the roles of generated/role.yaml. A marker that names a namespace yields a Role,
which is installed in the release's namespace.
*/}}
{{- define "common.rbac" -}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "common.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "common.labels" . | nindent 4 }}
{{- range regexSplit "(?m)^---$" (.Files.Get "generated/role.yaml") -1 }}
{{- $role := fromYaml . }}
{{- if not $role.rules }}
{{- else if eq $role.kind "Role" }}
{{ include "common.grant" (dict "root" $ "kind" "Role" "name" (printf "%s-own-namespace" $role.metadata.name) "rules" $role.rules) }}
{{- else if $.Values.namespaces }}
{{ include "common.grantPerNamespace" (dict "root" $ "role" $role) }}
{{- else }}
{{ include "common.grant" (dict "root" $ "kind" "ClusterRole" "name" $role.metadata.name "rules" $role.rules) }}
{{- end }}
{{- end }}
{{- end }}

{{/* A RoleBinding grants nothing on cluster-scoped resources, so those rules get a role and a binding of their own. */}}
{{- define "common.grantPerNamespace" -}}
{{- $clusterScoped := list "namespaces" "nodes" "persistentvolumes" "storageclasses" "customresourcedefinitions"
  "mutatingwebhookconfigurations" "validatingwebhookconfigurations" "apiservices" "subjectaccessreviews" "tokenreviews" }}
{{- $clusterRules := list }}
{{- range $rule := .role.rules }}
{{- range $rule.resources }}
{{- if has (splitList "/" . | first) $clusterScoped }}
{{- $clusterRules = append $clusterRules (set (deepCopy $rule) "resources" (list .)) }}
{{- end }}
{{- end }}
{{- end }}
{{ include "common.grant" (dict "root" .root "kind" "ClusterRole" "name" .role.metadata.name "rules" .role.rules "namespaces" .root.Values.namespaces) }}
{{- if $clusterRules }}
{{ include "common.grant" (dict "root" .root "kind" "ClusterRole" "name" (printf "%s-cluster-scoped" .role.metadata.name) "rules" $clusterRules) }}
{{- end }}
{{- end }}

{{- define "common.leaderElectionRBAC" -}}
{{- $name := include "common.name" . }}
{{- $rules := list
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get" "create" "update"))
  (dict "apiGroups" (list "" "events.k8s.io") "resources" (list "events") "verbs" (list "create" "patch")) }}
{{ include "common.grant" (dict "root" . "kind" "Role" "name" (printf "windlass-%s-leader-election" $name) "rules" $rules) }}
{{- end }}

{{/* A role of the given kind, name and rules, bound to the ServiceAccount: in each of `namespaces` if there are any. */}}
{{- define "common.grant" -}}
{{- $namespaces := .namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: {{ .name }}
  {{- if eq .kind "Role" }}
  {{- $namespaces = list .root.Release.Namespace }}
  namespace: {{ .root.Release.Namespace }}
  {{- end }}
  labels: {{- include "common.labels" .root | nindent 4 }}
rules: {{- toYaml .rules | nindent 2 }}
{{- range $namespace := $namespaces | default (list "") | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "common.labels" $.root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $.kind }}
  name: {{ $.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "common.name" $.root }}
    namespace: {{ $.root.Release.Namespace }}
{{- end }}
{{- end }}
