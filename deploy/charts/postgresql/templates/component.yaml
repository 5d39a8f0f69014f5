{{- $args := include "common.agentArgs" . | fromJsonArray }}
{{- $pgbouncer := dict "root" . "given" .Values.pgbouncer.image "stock" "ghcr.io/cloudnative-pg/pgbouncer:1.25.2" }}
{{- $args = append $args (printf "--pgbouncer-image=%s" (include "common.stockImage" $pgbouncer)) }}
{{- range $major, $given := .Values.postgres.images }}
{{- $postgres := dict "root" $ "given" $given "stock" (printf "postgres:%s-trixie" $major) }}
{{- $args = append $args (printf "--postgres-%s-image=%s" $major (include "common.stockImage" $postgres)) }}
{{- end }}
{{ include "common.component" (dict "root" . "args" $args) }}
