{{- $args := list (printf "--agent-image=%s" (include "common.image" .)) (printf "--pgbouncer-image=%s" .Values.pgbouncer.image) }}
{{- range $major, $image := .Values.postgres.images }}
{{- $args = append $args (printf "--postgres-%s-image=%s" $major $image) }}
{{- end }}
{{ include "common.component" (dict "root" . "args" $args) }}
