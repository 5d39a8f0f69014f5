{{- $core := include "common.stockImage" (dict "root" . "given" .Values.coreImage "stock" "bitcoin/bitcoin:30") }}
{{- $args := append (include "common.agentArgs" . | fromJsonArray) (printf "--core-image=%s" $core) }}
{{ include "common.component" (dict "root" . "args" $args) }}
