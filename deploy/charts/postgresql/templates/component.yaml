{{- $args := list (printf "--agent-image=%s" (include "common.image" .)) }}
{{- range $major, $image := .Values.postgres.images }}
{{- $args = append $args (printf "--postgres-%s-image=%s" $major $image) }}
{{- end }}
{{ include "common.component" (dict "root" . "args" $args) }}
