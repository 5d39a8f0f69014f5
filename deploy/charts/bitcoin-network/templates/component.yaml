{{- $args := list (printf "--agent-image=%s" (include "common.image" .)) }}
{{- with .Values.coreImage }}
{{- $args = append $args (printf "--core-image=%s" .) }}
{{- end }}
{{ include "common.component" (dict "root" . "args" $args) }}
