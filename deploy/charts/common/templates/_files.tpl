{{/* Helm never upgrades crds/, so CRDs are templates. Deleting one would delete users' resources, so they are kept. */}}
{{- define "common.crds" -}}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}

{{/* Admission policies and users' roles are plain files, so that integration tests load what is shipped. */}}
{{- define "common.files" -}}
{{- range $path, $_ := .Files.Glob "files/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
