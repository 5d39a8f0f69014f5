{{/* The component's own image. tools/dist writes the annotation. */}}
{{- define "common.image" -}}
{{- $registry := .Values.registry | default (index .Chart.Annotations "windlass.dev/registry") | default "windlass.local" }}
{{- .Values.image | default (printf "%s/%s:%s" (trimSuffix "/" $registry) (include "common.name" .) .Chart.AppVersion) }}
{{- end }}

{{/* Another project's image: `given` if there is one, or else `stock`, of which a private registry keeps the last part. */}}
{{- define "common.stockImage" -}}
{{- if .given }}
{{- .given }}
{{- else if .root.Values.registry }}
{{- trimSuffix "/" .root.Values.registry }}/{{ base .stock }}
{{- else }}
{{- .stock }}
{{- end }}
{{- end }}

{{/* The flags of an operator whose pods run its image too, as a JSON list. */}}
{{- define "common.agentArgs" -}}
{{- $args := list (printf "--agent-image=%s" (include "common.image" .)) }}
{{- $names := list }}
{{- range .Values.imagePullSecrets }}
{{- $names = append $names .name }}
{{- end }}
{{- with $names }}
{{- $args = append $args (printf "--image-pull-secrets=%s" (join "," .)) }}
{{- end }}
{{- toJson $args }}
{{- end }}
