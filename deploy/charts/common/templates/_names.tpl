{{/* The name of the Deployment, its ServiceAccount and its main program. A cluster holds one of each component. */}}
{{- define "common.name" -}}
{{ .Chart.Name }}{{ if not (has .Chart.Name (list "webhooks" "explorer")) }}-operator{{ end }}
{{- end }}

{{- define "common.selectorLabels" -}}
app.kubernetes.io/name: {{ include "common.name" . }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "common.labels" -}}
{{ include "common.selectorLabels" . }}
app.kubernetes.io/part-of: windlass
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
